import { Metadata, type ServerWritableStream } from '@grpc/grpc-js';
import { Controller } from '@nestjs/common';
import { asId, Authenticator } from '@postern/api';
import { type LogRecord, Refusal, Unavailable, validate } from '@postern/domain';
import { callerOf, entryOf, type Fields, given, Rpc } from '@postern/grpc';
import { catchError, EMPTY, from, type Observable } from 'rxjs';
import { Deliveries } from '../deliveries/deliveries';
import { deliveryQuery, streamFilter } from '../deliveries/delivery-schemas';
import { LiveLog } from '../deliveries/live-log';
import { eventQuery } from '../events/event-schemas';
import { StoredEvents } from '../events/stored-events';
import { replayInput } from '../replay/replays.controller';
import { backfillInput, replayFilter, ReplayJobs } from '../replay/replay-jobs';
import { Replays } from '../replay/replays';

const SERVICE = 'AdminService';

type ById = Fields & { id?: string };

function idOf(id?: string): string {
  if (!id) throw new Refusal('invalid', 'id: is required');
  return asId(id);
}

/** The answer as HTTP writes it, with its times as text. */
const asJson = async (answer: Promise<object>): Promise<unknown> => JSON.parse(JSON.stringify(await answer));

@Controller()
export class AdminRpcs {
  constructor(
    private readonly deliveries: Deliveries,
    private readonly events: StoredEvents,
    private readonly replays: Replays,
    private readonly jobs: ReplayJobs,
    private readonly log: LiveLog,
    private readonly gate: Authenticator,
  ) {}

  @Rpc(SERVICE, 'ReplayEmail', { access: 'manage', action: 'emails.replay-webhook' })
  async replayEmail({ id, ...fields }: ById, metadata: Metadata) {
    const webhookId = validate(replayInput, given(fields)).webhook_id ?? undefined;
    const { emailId, webhookUrl, ...rest } = await this.replays.email(callerOf(metadata), idOf(id), webhookId);
    return { email_id: emailId, webhook_url: webhookUrl, ...rest };
  }

  @Rpc(SERVICE, 'ReplayDelivery', { access: 'manage', portal: true, action: 'deliveries.replay' })
  replayDelivery({ id }: ById, metadata: Metadata) {
    return this.replays.delivery(callerOf(metadata), idOf(id));
  }

  @Rpc(SERVICE, 'StartReplay', { access: 'manage', portal: true, action: 'replays.create' })
  startReplay(fields: Fields, metadata: Metadata) {
    return asJson(this.jobs.start(callerOf(metadata), validate(replayFilter, given(fields))));
  }

  @Rpc(SERVICE, 'StartBackfill', { access: 'manage', portal: true, action: 'webhooks.backfill' })
  startBackfill({ id, ...fields }: ById, metadata: Metadata) {
    return asJson(this.jobs.startBackfill(callerOf(metadata), idOf(id), validate(backfillInput, given(fields))));
  }

  @Rpc(SERVICE, 'GetReplay', { access: 'read', portal: true })
  getReplay({ id }: ById, metadata: Metadata) {
    return asJson(this.jobs.get(callerOf(metadata), idOf(id)));
  }

  @Rpc(SERVICE, 'GetDelivery', { access: 'read', portal: true })
  getDelivery({ id }: ById, metadata: Metadata) {
    return asJson(this.deliveries.get(callerOf(metadata), idOf(id)));
  }

  @Rpc(SERVICE, 'ListDeliveries', { access: 'read', portal: true, scans: true })
  listDeliveries(fields: Fields, metadata: Metadata) {
    return asJson(this.deliveries.list(callerOf(metadata), validate(deliveryQuery, given(fields))));
  }

  @Rpc(SERVICE, 'GetEvent', { access: 'read', portal: true })
  getEvent({ id }: ById, metadata: Metadata) {
    return asJson(this.events.get(callerOf(metadata), idOf(id)));
  }

  @Rpc(SERVICE, 'ListEvents', { access: 'read', portal: true, scans: true })
  listEvents(fields: Fields, metadata: Metadata) {
    return asJson(this.events.list(callerOf(metadata), validate(eventQuery, given(fields))));
  }

  @Rpc(SERVICE, 'WatchDeliveries', { access: 'read', portal: true, streams: true })
  async watchDeliveries(
    fields: Fields,
    metadata: Metadata,
    call: ServerWritableStream<Fields, LogRecord>,
  ): Promise<Observable<LogRecord>> {
    const [{ tenantId, portal }, authorization] = [callerOf(metadata), entryOf(metadata, 'authorization')];
    const records = await this.log.watch({ ...validate(streamFilter, given(fields)), tenantId, portal, authorization });
    if (call.cancelled) {
      records.destroy();
      return EMPTY;
    }
    call.once('cancelled', () => records.destroy());
    call.sendMetadata(new Metadata());
    return from<AsyncIterable<LogRecord>>(records).pipe(
      // The log does not say why it ended the stream. If it was the key, the gate does.
      catchError(async () => {
        await this.gate.authenticate('read', authorization, tenantId, { portal: true });
        throw new Unavailable('The stream of deliveries');
      }),
    );
  }
}
