import { Controller, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, type Caller, CurrentCaller, Endpoint, Id } from '@postern/api';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Polling } from './polling';
import {
  acknowledged,
  type Acknowledgement,
  acknowledgement,
  polled,
  type PollRequest,
  pollRequest,
} from './polling-schemas';

@ApiTags('Webhooks')
@Controller('v1/webhooks')
export class PollingController {
  constructor(private readonly polling: Polling) {}

  @Endpoint('POST', ':id/poll', { access: 'poll', summary: 'Take deliveries that wait', answer: polled })
  async poll(
    @CurrentCaller() caller: Caller,
    @Id() id: string,
    @Body(pollRequest) input: PollRequest,
    @Req() { socket }: FastifyRequest,
    @Res({ passthrough: true }) reply: FastifyReply,
  ) {
    const messages = await this.polling.poll(caller, id, input, () => !socket.writable);
    void reply.type('application/json');
    return `{"data":[${messages}]}`;
  }

  @Endpoint('POST', ':id/ack', { access: 'poll', summary: 'Acknowledge polled deliveries', answer: acknowledged })
  acknowledge(@CurrentCaller() caller: Caller, @Id() id: string, @Body(acknowledgement) input: Acknowledgement) {
    return this.polling.acknowledge(caller, id, input.delivery_ids);
  }
}
