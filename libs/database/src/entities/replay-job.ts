import { Column, Entity } from 'typeorm';
import { OwnedRow } from './configuration';

export const REPLAY_STATUSES = ['running', 'done', 'cancelled'] as const;

/** A bulk replay, and how far it has come. */
@Entity('replay_jobs')
export class ReplayJobRow extends OwnedRow {
  @Column('json') filter!: Record<string, string>;
  @Column('text') status!: (typeof REPLAY_STATUSES)[number];
  @Column('int') total!: number;
  @Column('int') queued!: number;
  @Column('int') skipped!: number;
  @Column('timestamptz', { nullable: true }) finished_at!: Date | null;
}
