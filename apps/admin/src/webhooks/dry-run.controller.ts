import { Controller, Req, Res } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { DescribeBody, Endpoint, jsonOf } from '@postern/api';
import {
  dataOf,
  eventSchema,
  line,
  MAX_EVENT_BYTES,
  nameSchemas,
  Refusal,
  validate,
  wholeSeconds,
} from '@postern/domain';
import { Evaluator, EventVariables, ExpressionError } from '@postern/expressions';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';

const SAMPLE_EVENT_ID = `evt_${'0'.repeat(32)}`;

const dryRun = z.strictObject({
  // The evaluator compiles them, within the tenant's share of time.
  filter: z.string().trim().nullish(),
  transform: z.string().trim().nullish(),
  // Any type, since mail and notices have types that nobody may publish.
  event_type: z.string().trim().min(1).max(200),
  event_id: line(100).optional().describe('The default is an id of zeros.'),
  occurred_at: eventSchema.shape.occurred_at.describe('The default is now.'),
  data: eventSchema.shape.data,
});

nameSchemas({ WebhookDryRunInput: dryRun });

@ApiTags('Webhooks')
@Controller('v1/webhooks/dry-run')
export class DryRunController {
  private readonly evaluator = new Evaluator();

  @Endpoint('POST', '', {
    access: 'read',
    portal: true,
    summary: 'Try a filter and a transform on an event',
    answer: z
      .object({
        matches: z.boolean(),
        body: z.unknown().describe("The transform's value, or `data` without one. Null if the filter does not match."),
      })
      .meta({ title: 'WebhookDryRun' }),
    bodyLimit: MAX_EVENT_BYTES + 64 * 1024,
  })
  @DescribeBody(dryRun)
  async run(@Req() request: FastifyRequest, @Res() reply: FastifyReply): Promise<void> {
    const { text, value } = jsonOf(request);
    const input = validate(dryRun, value);
    const data = dataOf(text);
    const { event_type, event_id = SAMPLE_EVENT_ID, occurred_at } = input;
    const variables = new EventVariables(event_type, event_id, wholeSeconds(occurred_at ?? Date.now()), data);
    const { matches, body = data } = await this.evaluator
      .shape(request.caller.tenantId, input, variables)
      .catch((error: unknown) => {
        throw error instanceof ExpressionError ? new Refusal('invalid', error.message) : error;
      });
    // Spliced in as text, so that big integers stay exact.
    await reply.type('application/json').send(`{"matches":${matches},"body":${matches ? body : 'null'}}`);
  }
}
