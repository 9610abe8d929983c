import { Controller } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Body, type Caller, CurrentCaller, Endpoint, Id } from '@postern/api';
import { z } from 'zod';
import { ResourceController } from '../resources/resource.controller';
import {
  type Rotation,
  rotation,
  type WebhookChange,
  webhookChange,
  type WebhookInput,
  webhookInput,
  webhookView,
} from './webhook-schemas';
import { Webhooks } from './webhooks';

const secret = z.string().describe('Shown this once.');
const poll_token = secret.optional().describe('Shown once, when the destination becomes poll.');

@ApiTags('Webhooks')
@Controller('v1/webhooks')
export class WebhooksController extends ResourceController('webhook', webhookView, { portal: true }) {
  constructor(readonly resource: Webhooks) {
    super();
  }

  @Endpoint('POST', '', {
    access: 'manage',
    portal: true,
    summary: 'Create a webhook',
    status: 201,
    answer: webhookView.extend({ secret, poll_token }).meta({ title: 'CreatedWebhook' }),
  })
  create(@CurrentCaller() caller: Caller, @Body(webhookInput) input: WebhookInput) {
    return this.resource.create(caller, input);
  }

  @Endpoint('PATCH', ':id', {
    access: 'manage',
    portal: true,
    summary: 'Change a webhook, also for what is waiting',
    answer: webhookView.extend({ poll_token }).meta({ title: 'ChangedWebhook' }),
  })
  update(@CurrentCaller() caller: Caller, @Id() id: string, @Body(webhookChange) change: WebhookChange) {
    return this.resource.update(caller, id, change);
  }

  @Endpoint('POST', ':id/pause', {
    access: 'manage',
    portal: true,
    summary: 'Hold its deliveries',
    answer: webhookView,
  })
  pause(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.resource.pause(caller, id);
  }

  @Endpoint('POST', ':id/resume', {
    access: 'manage',
    portal: true,
    summary: 'Send what was held, and go on',
    answer: webhookView,
  })
  resume(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.resource.resume(caller, id);
  }

  @Endpoint('POST', ':id/rotate-poll-token', {
    access: 'manage',
    portal: true,
    summary: 'Replace the poll token at once',
    answer: z.object({ poll_token: secret }).meta({ title: 'PollToken' }),
  })
  rotatePollToken(@CurrentCaller() caller: Caller, @Id() id: string) {
    return this.resource.rotatePollToken(caller, id);
  }

  @Endpoint('POST', ':id/rotate-secret', {
    access: 'manage',
    portal: true,
    summary: 'Change the secret',
    answer: z.object({ secret }).meta({ title: 'WebhookSecret' }),
  })
  rotateSecret(@CurrentCaller() caller: Caller, @Id() id: string, @Body(rotation) input: Rotation) {
    return this.resource.rotateSecret(caller, id, input);
  }
}
