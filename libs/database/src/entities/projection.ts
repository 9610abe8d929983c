import type { History, Status } from '@postern/domain';
import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The fold of a delivery's log records. */
@Entity('deliveries')
export class DeliveryRow {
  @PrimaryColumn('text') tenant_id!: string;
  @PrimaryColumn('text') id!: string;
  @Column('text') webhook_id!: string;
  @Column('text') event_id!: string;
  @Column('text') event_type!: string;
  @Column('text', { nullable: true }) email_id!: string | null;
  @Column('text', { nullable: true }) replay_of!: string | null;
  @Column('text') status!: Status;
  @Column('text', { nullable: true }) reason!: string | null;
  @Column('int') attempt_count!: number;
  @Column('jsonb') attempts!: History['attempts'];
  @Column('timestamptz', { nullable: true }) next_attempt_at!: Date | null;
  @Column('timestamptz') created_at!: Date;
  @Column('timestamptz') updated_at!: Date;
}

/** An event as it was published, kept for replay. */
@Entity('events')
export class EventRow {
  @PrimaryColumn('text') tenant_id!: string;
  @PrimaryColumn('text') id!: string;
  @Column('text') type!: string;
  @Column('text') occurred_at!: string;
  @Column('text', { nullable: true }) ordering_key!: string | null;
  @Column('timestamptz') created_at!: Date;
  @Column('bytea') body!: Buffer;
}

/** The start of an endpoint's answer to one attempt. */
@Entity('answers')
export class AnswerRow {
  @PrimaryColumn('text') tenant_id!: string;
  @PrimaryColumn('text') delivery_id!: string;
  @PrimaryColumn('text') record_id!: string;
  @Column('timestamptz') created_at!: Date;
  @Column('bytea') body!: Buffer;
}
