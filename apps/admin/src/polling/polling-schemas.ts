import { line, nameSchemas } from '@postern/domain';
import { z } from 'zod';

export const pollRequest = z.strictObject({
  limit: z
    .int()
    .min(1)
    .max(1000)
    .default(100)
    .describe("The webhook's max_concurrency bounds what all its pollers hold."),
  wait_seconds: z.number().min(0).max(30).default(0).describe('How long to wait while there is nothing.'),
});

export const polled = z.object({
  data: z.array(
    z.object({
      delivery_id: z.string(),
      headers: z.record(z.string(), z.string()),
      body: z.string().describe('The signed text. Verify it before you parse it.'),
    }),
  ),
});

export const acknowledgement = z.strictObject({ delivery_ids: z.array(z.string().trim().pipe(line(100))).max(1000) });

export const acknowledged = z.object({
  acknowledged: z.array(z.string()).describe('The others were not held by a poller, or their time had run out.'),
});

nameSchemas({
  PollRequest: pollRequest,
  Polled: polled,
  PolledDelivery: polled.shape.data.element,
  Acknowledgement: acknowledgement,
  Acknowledged: acknowledged,
});

export type PollRequest = z.output<typeof pollRequest>;
export type Acknowledgement = z.output<typeof acknowledgement>;
