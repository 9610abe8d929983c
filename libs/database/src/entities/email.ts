import type { Email, Match, Report, StoredEmail } from '@postern/domain';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** Primary data. Inserting it is also the claim that drops repeats of a message. */
@Entity('emails')
export class EmailRow implements StoredEmail {
  @PrimaryColumn('text') tenant_id!: string;
  @PrimaryColumn('text') id!: string;
  @Column('text') nonce!: string;
  @Column('timestamptz') received_at!: Date;
  @Column('json') email!: Email;
  @Column('text') arc!: string;
  @Column('json') matches!: Match[];
  @Column('json') reports!: Report[];
  /** An erased email keeps its row, with no content, so that it is not taken in again. `begun` until its objects are gone. */
  @Column('text', { nullable: true }) erasure!: 'begun' | 'done' | null;
}
