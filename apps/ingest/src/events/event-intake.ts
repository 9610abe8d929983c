import { Injectable } from '@nestjs/common';
import { Authenticator, type Caller, checkIdempotencyKey } from '@postern/api';
import {
  acceptEvent,
  ALL_TENANTS,
  type EventInput,
  eventSchema,
  line,
  MAX_BATCH_EVENTS,
  MAX_EVENT_BYTES,
  type PublishedJson,
  Refusal,
  type TokenClaim,
  type Trace,
  validate,
} from '@postern/domain';
import { z } from 'zod';
import { acceptedEvents } from '../accepted-count';
import { Quotas } from '../quotas';
import { EventWrites } from './event-writes';
import { KeyConflicts } from './key-conflicts';

/** The limit is on `data`. The rest is room for the fields around it. */
export const MAX_PUBLISH_BYTES = MAX_EVENT_BYTES + 8 * 1024;

const events = z.array(z.unknown()).max(MAX_BATCH_EVENTS, 'takes at most 1,000 events: send the rest in another batch');

export const batchItem = eventSchema.extend({
  tenant_id: line(64).nullish().describe('Its tenant, in place of the one that the call acts on.'),
});

const batchSchema = z.strictObject({ events: events.pipe(z.array(batchItem)) });

/** A request, and the reader that has each `data` of it as it was written. */
interface Published {
  value: unknown;
  json: PublishedJson;
  trace?: Trace;
}

/** Checks events and makes them durable. */
@Injectable()
export class EventIntake {
  constructor(
    private readonly writes: EventWrites,
    private readonly quotas: Quotas,
    private readonly conflicts: KeyConflicts,
    private readonly authenticator: Authenticator,
  ) {}

  async publish(tenantId: string, { value, json, trace }: Published, key?: string): Promise<string> {
    const input = validate(eventSchema, value);
    if (key) {
      checkIdempotencyKey(key);
      if ((input.idempotency_key ??= key) !== key) {
        throw new Refusal('invalid', 'idempotency_key: differs from the Idempotency-Key header. Send one of them.');
      }
    }
    const event = acceptEvent(input, json.bytesOf(input.data), { tenantId, at: Date.now(), trace });
    this.quotas.take(tenantId, 1);
    if (event.nonce) await this.conflicts.refuseIfConflicting(event);
    await this.writes.write(tenantId, [event]);
    acceptedEvents.inc();
    return event.id;
  }

  /** For events that Postern made itself, of a provider's request. */
  async publishChecked(
    tenantId: string,
    checked: { input: EventInput; data: string }[],
    uncheckedToken?: TokenClaim,
  ): Promise<void> {
    const acceptance = { tenantId, at: Date.now() };
    const accepted = checked.map(({ input, data }) => acceptEvent(input, Buffer.from(data), acceptance));
    if (uncheckedToken) for (const event of accepted) event.unchecked_token = uncheckedToken;
    this.quotas.take(tenantId, accepted.length);
    await this.writes.write(tenantId, accepted);
    acceptedEvents.inc(accepted.length);
  }

  /** Nothing is written until every event has passed. */
  async publishBatch(caller: Caller, { value, json, trace }: Published, key?: string): Promise<string[]> {
    if (key) checkIdempotencyKey(key);
    const inputs = validate(batchSchema, value).events;
    const counts = await this.countByTenant(caller, inputs);
    const at = Date.now();
    const accepted = inputs.map((input, index) => {
      // No key that a caller can send holds a line break, so these collide with none.
      if (key) input.idempotency_key ??= `${key}\n${index}`;
      try {
        return acceptEvent(input, json.bytesOf(input.data), {
          tenantId: input.tenant_id ?? caller.tenantId,
          at,
          trace,
        });
      } catch (error) {
        throw error instanceof Refusal ? new Refusal(error.kind, `events[${index}].${error.message}`) : error;
      }
    });
    for (const tenantId of counts.keys()) this.quotas.check(tenantId);
    for (const [tenantId, count] of counts) this.quotas.count(tenantId, count);
    await this.writes.write(caller.tenantId, accepted);
    acceptedEvents.inc(accepted.length);
    return accepted.map(({ id }) => id);
  }

  /** Refuses an event that has no tenant, or one that the caller may not act on. */
  private async countByTenant(caller: Caller, inputs: { tenant_id?: string | null }[]): Promise<Map<string, number>> {
    const counts = new Map<string, number>();
    for (const [index, { tenant_id }] of inputs.entries()) {
      const tenantId = tenant_id ?? caller.tenantId;
      if (!counts.has(tenantId)) {
        const field = `events[${index}].tenant_id`;
        if (tenant_id) await this.authenticator.checkReach(caller, tenant_id, field);
        else if (tenantId === ALL_TENANTS) throw new Refusal('invalid', `${field}: is required without X-Tenant-Id.`);
      }
      counts.set(tenantId, (counts.get(tenantId) ?? 0) + 1);
    }
    return counts;
  }
}
