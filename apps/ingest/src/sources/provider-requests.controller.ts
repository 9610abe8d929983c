import { Controller, Req } from '@nestjs/common';
import { ApiTags } from '@nestjs/swagger';
import { Endpoint, Param } from '@postern/api';
import { nameSchemas, SOURCE_PATH } from '@postern/domain';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { SourceIntake } from './source-intake';

const answer = z.object({
  detail: z.string().nullable(),
  event_count: z.int(),
  email_id: z.string().nullable(),
  problems: z.array(z.string()),
});

nameSchemas({ ProviderReceipt: answer });

/** A provider has no API key: its source checks each request. */
const options = { access: 'public', streams: 'any type', answer } as const;

@ApiTags('Sources')
@Controller(SOURCE_PATH)
export class ProviderRequestsController {
  constructor(private readonly intake: SourceIntake) {}

  @Endpoint('POST', ':id', { ...options, summary: "Take a provider's request, at its source's url" })
  receive(@Param('id', z.string()) name: string, @Req() request: FastifyRequest) {
    return this.intake.receive(name, request.raw);
  }

  /** Mailgun sends the whole message only to an address that ends like this. */
  @Endpoint('POST', ':id/mime', { ...options, summary: "Take a provider's mail, at its source's mail_url" })
  receiveMail(@Param('id', z.string()) name: string, @Req() request: FastifyRequest) {
    return this.intake.receive(name, request.raw);
  }
}
