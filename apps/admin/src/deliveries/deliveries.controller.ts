import { Controller, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller, Endpoint, Id, Query } from '@postern/api';
import type { FastifyReply } from 'fastify';
import { pageOf } from '../resources/paging';
import { sendWithData } from '../resources/json-text';
import { Deliveries } from './deliveries';
import {
  deliveryCount,
  type DeliveryFilter,
  deliveryFilter,
  type DeliveryQuery,
  deliveryQuery,
  deliverySummary,
  deliveryView,
  type PayloadQuery,
  payloadQuery,
  payloadView,
} from './delivery-schemas';
import { Payloads } from './payloads';

@ApiTags('Deliveries')
@Controller('v1/deliveries')
export class DeliveriesController {
  constructor(
    private readonly deliveries: Deliveries,
    private readonly payloads: Payloads,
  ) {}

  @Endpoint('GET', '', {
    access: 'read',
    portal: true,
    scans: true,
    summary: 'List deliveries',
    answer: pageOf(deliverySummary),
  })
  list(@CurrentCaller() caller: Caller, @Query(deliveryQuery) query: DeliveryQuery) {
    return this.deliveries.list(caller, query);
  }

  @Endpoint('GET', 'count', {
    access: 'read',
    portal: true,
    scans: true,
    summary: 'Count deliveries',
    answer: deliveryCount,
  })
  count(@CurrentCaller() caller: Caller, @Query(deliveryFilter) filter: DeliveryFilter) {
    return this.deliveries.count(caller, filter);
  }

  @Endpoint('GET', ':id', {
    access: 'read',
    portal: true,
    summary: 'Read one delivery, with its attempts',
    answer: deliveryView,
  })
  get(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.deliveries.get(caller, id);
  }

  @Endpoint('GET', ':id/payload', {
    access: 'read',
    portal: true,
    summary: 'Read what it carries',
    answer: payloadView,
  })
  async payload(
    @CurrentCaller() caller: Caller,
    @Id() id: string,
    @Query(payloadQuery) query: PayloadQuery,
    @Res() reply: FastifyReply,
  ) {
    await sendWithData(reply, await this.payloads.get(caller, id, query));
  }
}
