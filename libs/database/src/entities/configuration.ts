import type { DestinationSettings, BodyFormat, LoopGuard, ProfileName, Route, Webhook } from '@postern/domain';
import { Column, Entity, PrimaryColumn } from 'typeorm';

export const SCOPES = ['publish', 'read', 'manage'] as const;
export type Scope = (typeof SCOPES)[number];

@Entity('tenants')
export class TenantRow {
  @PrimaryColumn('text') id!: string;
  @Column('text') name!: string;
  /** Events and messages a second. */
  @Column('float8', { nullable: true }) rate_quota!: number | null;
  /** JSON as it was written, without its white space. */
  @Column('text') metadata!: string;
  @Column('timestamptz') created_at!: Date;
}

/** An entry of the catalogue of event types. Its id is the type's name. */
@Entity('event_types')
export class EventTypeRow {
  @PrimaryColumn('text') id!: string;
  @Column('text') description!: string;
  /** Both are JSON as it was written. */
  @Column('text', { nullable: true }) schema!: string | null;
  @Column('text', { nullable: true }) example!: string | null;
  @Column('timestamptz') created_at!: Date;
}

/** A piece of one tenant's configuration. */
export abstract class OwnedRow {
  @PrimaryColumn('text') id!: string;
  @Column('text') tenant_id!: string;
  @Column('timestamptz') created_at!: Date;
}

@Entity('api_keys')
export class ApiKeyRow extends OwnedRow {
  @Column('text') name!: string;
  @Column('text') hash!: string;
  /** The key's last characters, so that a person can tell which one it is. */
  @Column('text') hint!: string;
  @Column('text', { array: true }) scopes!: Scope[];
  /** Null where the operator made it, or 0.2.0 did. */
  @Column('text', { nullable: true }) made_by!: string | null;
  /** Only the portal sessions that were made at this epoch hold. */
  @Column('int') session_epoch!: number;
}

@Entity('domains')
export class DomainRow extends OwnedRow {
  @Column('text') name!: string;
  @Column('boolean') verified!: boolean;
  @Column('text') token!: string;
}

@Entity('webhooks')
export class WebhookRow extends OwnedRow implements Webhook {
  @Column('text', { nullable: true }) name!: string | null;
  @Column('text') url!: string;
  @Column('boolean') url_by_operator!: boolean;
  /** A portal token chose where it delivers to, or made its poll token. It then gets no notice about mail. */
  @Column('boolean') url_by_portal!: boolean;
  @Column('jsonb', { nullable: true }) destination!: DestinationSettings | null;
  /** Set while the destination is `poll`. */
  @Column('text', { nullable: true }) poll_token_hash!: string | null;
  @Column('text', { array: true }) event_types!: string[];
  @Column('text') profile!: ProfileName;
  @Column('text') body!: BodyFormat;
  @Column('text') header_prefix!: string;
  @Column('text') mail_content!: Webhook['mail_content'];
  @Column('text', { nullable: true }) filter!: string | null;
  @Column('text', { nullable: true }) transform!: string | null;
  @Column('jsonb', { nullable: true }) retry_schedule!: number[] | null;
  @Column('float8') timeout_seconds!: number;
  @Column('int') max_concurrency!: number;
  @Column('float8', { nullable: true }) rate_limit!: number | null;
  @Column('boolean') ordered!: boolean;
  @Column('boolean') circuit_breaker!: boolean;
  @Column('jsonb', { nullable: true }) loop_guard!: LoopGuard | null;
  /** Sealed by the vault. */
  @Column('bytea') credentials!: Buffer;
  @Column('boolean') paused!: boolean;
  /** Time spent paused does not count towards a held delivery's expiry. */
  @Column('timestamptz', { nullable: true }) resumed_at!: Date | null;
  /** Set while the breaker is open, so that the next owner starts with it open. The catalog's copy may be old. */
  @Column('timestamptz', { nullable: true }) unhealthy_since!: Date | null;
  @Column('timestamptz') updated_at!: Date;
}

@Entity('routes')
export class RouteRow extends OwnedRow implements Route {
  @Column('text') name!: string;
  @Column('int') priority!: number;
  @Column('json') match!: Route['match'];
  @Column('json') actions!: Route['actions'];
}
