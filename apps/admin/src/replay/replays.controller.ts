import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, type Caller, CurrentCaller, Endpoint, Id } from '@postern/api';
import { eventType, line, nameSchemas } from '@postern/domain';
import { z } from 'zod';
import { emailReplayView, queuedView, Replays } from './replays';

export const replayInput = z.strictObject({
  webhook_id: line(100).nullish().describe('Without it, every webhook that the email went to.'),
});

const testInput = z
  .strictObject({ event_type: eventType.nullish().describe('A type of the catalogue, whose example is sent.') })
  .nullable();

nameSchemas({ EmailReplayInput: replayInput, TestEventInput: testInput });

@Controller('v1')
export class ReplaysController {
  constructor(private readonly replays: Replays) {}

  @Endpoint('POST', 'transactional/inbound/emails/:id/replay-webhook', {
    access: 'manage',
    summary: 'Deliver an email again',
    operationId: 'Emails_replay',
    status: 202,
    answer: emailReplayView,
  })
  @ApiTags('Emails')
  email(@CurrentCaller() caller: Caller, @Id() id: string, @Body(replayInput) input: z.output<typeof replayInput>) {
    return this.replays.email(caller, id, input.webhook_id ?? undefined);
  }

  @Endpoint('POST', 'deliveries/:id/replay', {
    access: 'manage',
    portal: true,
    summary: 'Deliver its event again, unless it is held or retrying',
    operationId: 'Deliveries_replay',
    status: 202,
    answer: queuedView,
  })
  @ApiTags('Deliveries')
  delivery(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.replays.delivery(caller, id);
  }

  @Endpoint('POST', 'webhooks/:id/test', {
    access: 'manage',
    portal: true,
    summary: 'Send it a webhook.test event, or the example of a type',
    operationId: 'Webhooks_test',
    status: 202,
    answer: queuedView,
  })
  @ApiTags('Webhooks')
  test(@CurrentCaller() caller: Caller, @Id() id: string, @Body(testInput) input: z.output<typeof testInput>) {
    return this.replays.test(caller, id, input?.event_type ?? undefined);
  }
}
