import { Controller, Req } from '@nestjs/common';
import { ApiHeader, ApiTags } from '@nestjs/swagger';
import { DescribeBody, Endpoint, freeBody, jsonBytesOf } from '@postern/api';
import {
  DATA_DEPTH,
  eventSchema,
  MAX_BATCH_BYTES,
  MAX_BATCH_EVENTS,
  nameSchemas,
  PublishedJson,
  Refusal,
  traceOf,
} from '@postern/domain';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { batchItem, EventIntake, MAX_PUBLISH_BYTES } from './event-intake';

const keyOf = ({ headers }: FastifyRequest) => headers['idempotency-key']?.toString();
const KeyHeader = (description: string) => ApiHeader({ name: 'Idempotency-Key', required: false, description });

const batchInput = z.strictObject({ events: z.array(batchItem).max(MAX_BATCH_EVENTS) });
nameSchemas({ BatchEvent: batchItem, BatchInput: batchInput });

function read(request: FastifyRequest, depth: number) {
  const { traceparent, tracestate } = request.headers;
  const json = new PublishedJson();
  return { value: json.parse(jsonBytesOf(request), depth), json, trace: traceOf(traceparent, tracestate) };
}

@ApiTags('Events')
@Controller('v1/events')
export class EventsController {
  constructor(private readonly intake: EventIntake) {}

  @Endpoint('POST', '', {
    access: 'publish',
    summary: 'Publish an event',
    status: 202,
    answer: z.object({ event_id: z.string() }).meta({ title: 'Published' }),
    bodyLimit: MAX_PUBLISH_BYTES,
    direct: true,
  })
  @DescribeBody(eventSchema)
  @KeyHeader('The same key gives the same event, delivered once. With another event_type or other data, it gets 409.')
  publish(request: FastifyRequest) {
    const event = read(request, DATA_DEPTH.event);
    return this.intake.publish(request.caller.tenantId, event, keyOf(request)).then((id) => ({ event_id: id }));
  }

  @Endpoint('POST', 'batch', {
    access: 'publish',
    withoutTenant: true,
    summary: 'Publish up to 1,000 events',
    status: 202,
    answer: z.object({ event_ids: z.array(z.string()) }).meta({ title: 'PublishedBatch' }),
    bodyLimit: MAX_BATCH_BYTES,
  })
  @DescribeBody(batchInput)
  @KeyHeader('With its index, the key of each event that has none of its own.')
  async publishBatch(@Req() request: FastifyRequest) {
    try {
      const event_ids = await this.intake.publishBatch(request.caller, read(request, DATA_DEPTH.batch), keyOf(request));
      freeBody(jsonBytesOf(request));
      return { event_ids };
    } catch (error) {
      // After any other error, a write that has views of the body may still be waiting for Kafka.
      if (error instanceof Refusal) freeBody(jsonBytesOf(request));
      throw error;
    }
  }
}
