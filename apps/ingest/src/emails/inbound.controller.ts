import { Controller, Req } from '@nestjs/common';
import { ApiBody, ApiConsumes, ApiTags } from '@nestjs/swagger';
import { Endpoint, Query } from '@postern/api';
import { line, MAX_MESSAGE_BYTES, MAX_RECIPIENTS } from '@postern/domain';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { EmailIntake } from './email-intake';
import { tooLarge } from './incoming';
import { Recipients } from './recipients';

/** A plus tag that was not escaped in the URL arrives as a space, which a bare address cannot hold. */
function bare(address: string): string {
  const inner = (/<([^<>]*)>\s*$/.exec(address)?.[1] ?? address).trim();
  return inner.startsWith('"') ? inner : inner.replaceAll(' ', '+');
}

const envelopeSchema = z.strictObject({
  from: line(320).transform(bare).optional().describe("The envelope's sender. Leave it out for the null sender."),
  to: z
    .union([z.array(z.string()), z.string()])
    .transform((to) =>
      [to]
        .flat()
        .flatMap((entry) => entry.match(/(?:"[^"]*"|[^,])+/g) ?? [])
        .map(bare)
        .filter(Boolean),
    )
    .pipe(z.array(line(320)).min(1).max(MAX_RECIPIENTS))
    .optional()
    .describe("A recipient; repeat it for more. Without it, the header's recipients."),
  ip: z
    .union([z.ipv4(), z.ipv6()], { error: 'must be an IP address' })
    .optional()
    .describe("The sending server's address, for SPF."),
  helo: line(255).optional().describe('The name that the sending server gave.'),
});

@ApiTags('Emails')
@Controller('v1/transactional/inbound/emails')
export class InboundController {
  constructor(
    private readonly intake: EmailIntake,
    private readonly recipients: Recipients,
  ) {}

  @Endpoint('POST', '', {
    access: 'publish',
    summary: 'Hand in a raw message',
    status: 202,
    answer: z.object({ id: z.string() }).meta({ title: 'AcceptedEmail' }),
    streams: true,
    idempotent: true,
  })
  @ApiConsumes('message/rfc822')
  @ApiBody({ schema: { type: 'string', format: 'binary' } })
  async submit(
    @Req() request: FastifyRequest,
    @Query(envelopeSchema) { from, ...envelope }: z.output<typeof envelopeSchema>,
  ) {
    const { tenantId, seed } = request.caller;
    if (Number(request.headers['content-length']) > MAX_MESSAGE_BYTES) throw tooLarge();
    for (const address of envelope.to ?? []) await this.recipients.check(address, from, tenantId);
    return {
      id: await this.intake.accept({
        ...envelope,
        from: from === '' ? undefined : from,
        content: request.raw,
        tenantId,
        callId: seed?.id,
      }),
    };
  }
}
