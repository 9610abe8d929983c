import { Controller, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller, Endpoint, Id, Query } from '@postern/api';
import type { FastifyReply } from 'fastify';
import { pageOf } from '../resources/paging';
import { sendWithData } from '../resources/json-text';
import { type EventQuery, eventQuery, eventSummary, eventView } from './event-schemas';
import { StoredEvents } from './stored-events';

@ApiTags('Events')
@Controller('v1/events')
export class StoredEventsController {
  constructor(private readonly events: StoredEvents) {}

  @Endpoint('GET', '', {
    access: 'read',
    portal: true,
    scans: true,
    summary: 'List events',
    answer: pageOf(eventSummary),
  })
  list(@CurrentCaller() caller: Caller, @Query(eventQuery) query: EventQuery) {
    return this.events.list(caller, query);
  }

  @Endpoint('GET', ':id', {
    access: 'read',
    portal: true,
    summary: 'Read one event, with its data and deliveries',
    answer: eventView,
  })
  async get(@CurrentCaller() caller: Caller, @Id() id: string, @Res() reply: FastifyReply) {
    await sendWithData(reply, await this.events.get(caller, id));
  }
}
