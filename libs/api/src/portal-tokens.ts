import { type Event, isMailNotice } from '@postern/domain';
import { scryptSync, timingSafeEqual } from 'node:crypto';
import type { Caller } from './caller';
import { derive } from './idempotency/seed';

const PREFIX = 'ps_';

export interface PortalSession {
  id: string;
  tenantId: string;
  /** The key that made it, with that key's `session_epoch` then. Absent for the operator's key. */
  maker?: { id: string; epoch: number };
  readOnly: boolean;
  expiresAt: number;
}

export const isPortalToken = (key: string): boolean => key.startsWith(PREFIX);

/** A portal token sees nothing of mail: neither its deliveries, nor the webhooks that receive it. */
export function isHiddenFrom(
  { portal }: Pick<Caller, 'portal'>,
  { webhook_id, email_id }: { webhook_id: string; email_id?: string | null },
): boolean {
  return portal !== undefined && (Boolean(email_id) || portal.mailWebhooks.includes(webhook_id));
}

/** It does not see the notices about those either. */
export function isEventHiddenFrom({ portal }: Pick<Caller, 'portal'>, event: Pick<Event, 'type' | 'body'>): boolean {
  return portal !== undefined && isMailNotice(event, () => portal.mailWebhooks);
}

/** A token is its session, signed. So Postgres keeps no secret, only the ids of the sessions that have not been ended. */
export class PortalTokens {
  private signingKey?: Buffer;

  constructor(private readonly operatorKey: string) {}

  write(session: PortalSession): string {
    return this.signed(Buffer.from(JSON.stringify(session)).toString('base64url'));
  }

  /** Gives nothing for a token that this installation did not write. */
  read(token: string): PortalSession | undefined {
    const [content = ''] = token.slice(PREFIX.length).split('.', 1);
    const [given, expected] = [Buffer.from(token), Buffer.from(this.signed(content))];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    return JSON.parse(Buffer.from(content, 'base64url').toString()) as PortalSession;
  }

  private signed(content: string): string {
    // A slow hash, because every customer holds a signature against which to guess the operator's key.
    this.signingKey ??= scryptSync(this.operatorKey, 'postern portal tokens', 32);
    return `${PREFIX}${content}.${derive(this.signingKey, content).toString('base64url')}`;
  }
}
