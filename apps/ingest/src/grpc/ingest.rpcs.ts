import type { Metadata } from '@grpc/grpc-js';
import { Controller } from '@nestjs/common';
import { DATA_DEPTH, MAX_BATCH_BYTES, messageOf, PublishedJson, Refusal, traceOf } from '@postern/domain';
import { callerOf, entryOf, type Fields, given, Rpc } from '@postern/grpc';
import { EventIntake, MAX_PUBLISH_BYTES } from '../events/event-intake';

type PublishRequest = Fields & { data_json?: Buffer };

const keyOf = (metadata: Metadata) => entryOf(metadata, 'idempotency-key');
const traceIn = (metadata: Metadata) => traceOf(entryOf(metadata, 'traceparent'), metadata.get('tracestate').join());

@Controller()
export class IngestRpcs {
  constructor(private readonly intake: EventIntake) {}

  @Rpc('IngestService', 'Publish', { access: 'publish', maxBytes: MAX_PUBLISH_BYTES })
  async publish(request: PublishRequest, metadata: Metadata) {
    const { tenantId } = callerOf(metadata);
    const json = new PublishedJson();
    const event = { value: valueOf(request, json), json, trace: traceIn(metadata) };
    return { event_id: await this.intake.publish(tenantId, event, keyOf(metadata)).catch(renameData) };
  }

  @Rpc('IngestService', 'PublishBatch', { access: 'publish', withoutTenant: true, maxBytes: MAX_BATCH_BYTES })
  async publishBatch(request: { events: PublishRequest[] }, metadata: Metadata) {
    const json = new PublishedJson();
    const events = request.events.map((event, index) => valueOf(event, json, index));
    const batch = { value: { events }, json, trace: traceIn(metadata) };
    return { event_ids: await this.intake.publishBatch(callerOf(metadata), batch, keyOf(metadata)).catch(renameData) };
  }
}

/** `data_json` is parsed alone, so it is one value and can add no field to a payload. */
function valueOf({ data_json, ...fields }: PublishRequest, json: PublishedJson, index?: number) {
  const value = given(fields);
  try {
    if (data_json?.length) value.data = json.parse(data_json, DATA_DEPTH.data);
  } catch (error) {
    const place = index === undefined ? '' : `events[${index}].`;
    throw new Refusal('malformed', `${place}data_json: must be one JSON object: ${messageOf((error as Error).cause)}`);
  }
  return value;
}

function renameData(error: unknown): never {
  throw error instanceof Refusal ? new Refusal(error.kind, error.message.replace(/\bdata:/g, 'data_json:')) : error;
}
