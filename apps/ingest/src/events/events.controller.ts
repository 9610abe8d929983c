import { Controller, Req } from '@nestjs/common';
import { ApiHeader, ApiTags } from '@nestjs/swagger';
import { DescribeBody, Endpoint, jsonOf } from '@postern/api';
import { eventSchema, MAX_BATCH_BYTES, MAX_BATCH_EVENTS, MAX_EVENT_BYTES } from '@postern/domain';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { EventIntake } from './event-intake';

/** The limit is on `data`. This is room for the fields around it. */
const FIELDS_BYTES = 8 * 1024;

const keyOf = ({ headers }: FastifyRequest) => headers['idempotency-key']?.toString();
const KeyHeader = (description: string) => ApiHeader({ name: 'Idempotency-Key', required: false, description });

@ApiTags('Events')
@Controller('v1/events')
export class EventsController {
  constructor(private readonly intake: EventIntake) {}

  @Endpoint('POST', '', {
    access: 'publish',
    summary: 'Publish an event',
    status: 202,
    answer: z.object({ event_id: z.string() }),
    bodyLimit: MAX_EVENT_BYTES + FIELDS_BYTES,
  })
  @DescribeBody(eventSchema)
  @KeyHeader('The same key gives the same event, delivered once.')
  async publish(@Req() request: FastifyRequest) {
    return { event_id: await this.intake.publish(request.caller.tenantId, jsonOf(request), keyOf(request)) };
  }

  @Endpoint('POST', 'batch', {
    access: 'publish',
    summary: 'Publish up to 1,000 events',
    status: 202,
    answer: z.object({ event_ids: z.array(z.string()) }),
    bodyLimit: MAX_BATCH_BYTES,
  })
  @DescribeBody(z.strictObject({ events: z.array(eventSchema).max(MAX_BATCH_EVENTS) }))
  @KeyHeader('With its index, the key of each event that has none of its own.')
  async publishBatch(@Req() request: FastifyRequest) {
    return { event_ids: await this.intake.publishBatch(request.caller.tenantId, jsonOf(request), keyOf(request)) };
  }
}
