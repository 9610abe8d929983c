import { Column, Entity, PrimaryColumn } from 'typeorm';

export const AUDIT_OUTCOMES = ['done', 'unknown'] as const;

/** One change or replay. */
@Entity('audit')
export class AuditRow {
  @PrimaryColumn('text') id!: string;
  @Column('text', { nullable: true }) tenant_id!: string | null;
  @Column('timestamptz') created_at!: Date;
  @Column('text') actor!: string;
  @Column('text') via!: string;
  @Column('text') action!: string;
  @Column('text', { nullable: true }) target_id!: string | null;
  @Column('text', { array: true }) fields!: string[];
  @Column('text') outcome!: (typeof AUDIT_OUTCOMES)[number];
}
