import { Controller, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, type Caller, CurrentCaller, Endpoint, jsonOf, Param, Query } from '@postern/api';
import { eventType } from '@postern/domain';
import type { FastifyReply } from 'fastify';
import { WithJsonText } from '../resources/json-text';
import { pageOf, type PageQuery, pageQuery } from '../resources/paging';
import { type EventTypeInput, eventTypeInput, EventTypes, eventTypeView } from './event-types';

const FOR_EVERYONE = { access: 'any key', portal: true, withoutTenant: true } as const;

@ApiTags('Event types')
@Controller('v1/event-types')
@WithJsonText('schema', 'example')
export class EventTypesController {
  constructor(private readonly types: EventTypes) {}

  @Endpoint('PUT', ':name', {
    access: 'operator',
    summary: 'Add (201) or replace a type in the catalogue',
    answer: eventTypeView,
  })
  async put(
    @CurrentCaller() caller: Caller,
    @Param('name', eventType) name: string,
    @Body(eventTypeInput) input: EventTypeInput,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const { type, isNew } = await this.types.put(caller, name, input, jsonOf(reply.request).text);
    if (isNew) reply.status(201);
    return type;
  }

  @Endpoint('GET', '', { ...FOR_EVERYONE, summary: 'List the catalogue', answer: pageOf(eventTypeView) })
  list(@Query(pageQuery) page: PageQuery) {
    return this.types.list(page);
  }

  @Endpoint('GET', ':name', { ...FOR_EVERYONE, summary: 'Read one event type', etag: true, answer: eventTypeView })
  get(@Param('name', eventType) name: string) {
    return this.types.get(name);
  }

  @Endpoint('DELETE', ':name', { access: 'operator', summary: 'Take a type out of the catalogue' })
  delete(@CurrentCaller() caller: Caller, @Param('name', eventType) name: string) {
    return this.types.delete(caller, name);
  }
}
