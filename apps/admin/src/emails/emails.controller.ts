import { Controller, Header, Redirect, Res, StreamableFile } from '@nestjs/common';
import { ApiProduces, ApiTags } from '@nestjs/swagger';
import { type Caller, CurrentCaller, Endpoint, Id, Query } from '@postern/api';
import type { FastifyReply } from 'fastify';
import { JSON_TYPE } from '../resources/json-text';
import { pageOf } from '../resources/paging';
import { Emails, emailSummary, emailView } from './emails';
import { Eraser } from './eraser';
import { type EmailQuery, emailQuery } from './email-query';

@ApiTags('Emails')
@Controller('v1/transactional/inbound/emails')
export class EmailsController {
  constructor(
    private readonly emails: Emails,
    private readonly eraser: Eraser,
  ) {}

  @Endpoint('GET', '', { access: 'read', scans: true, summary: 'List or search emails', answer: pageOf(emailSummary) })
  list(@CurrentCaller() { tenantId }: Caller, @Query(emailQuery) query: EmailQuery) {
    return this.emails.list(tenantId, query);
  }

  @Endpoint('GET', ':id', { access: 'read', summary: 'Read one email, with its full text', answer: emailView })
  async get(@CurrentCaller() { tenantId }: Caller, @Id() id: string, @Res({ passthrough: true }) reply: FastifyReply) {
    const json = await this.emails.get(tenantId, id);
    void reply.type(JSON_TYPE);
    return json;
  }

  @Endpoint('DELETE', ':id', { access: 'manage', summary: 'Erase its content, and cancel its deliveries that wait' })
  delete(@CurrentCaller() { tenantId }: Caller, @Id() id: string) {
    return this.eraser.erase(tenantId, id);
  }

  @Endpoint('GET', ':id/raw', { access: 'read', summary: "The message's bytes, as received" })
  @ApiProduces('message/rfc822')
  @Header('X-Content-Type-Options', 'nosniff')
  async raw(@CurrentCaller() { tenantId }: Caller, @Id() id: string) {
    const { content, size } = await this.emails.raw(tenantId, id);
    return new StreamableFile(content, {
      type: 'message/rfc822',
      length: size,
      disposition: `attachment; filename="${id}.eml"`,
    });
  }

  @Endpoint('GET', ':id/attachments/:attachment_id', {
    access: 'read',
    summary: 'Redirect to a fresh download URL',
    status: 302,
  })
  @Redirect()
  async attachment(@CurrentCaller() { tenantId }: Caller, @Id() id: string, @Id('attachment_id') attachmentId: string) {
    return { statusCode: 302, url: await this.emails.downloadUrl(tenantId, id, attachmentId) };
  }

  @Endpoint('GET', ':id/attachments/:attachment_id/content', { access: 'read', summary: "An attachment's bytes" })
  @ApiProduces('application/octet-stream')
  @Header('X-Content-Type-Options', 'nosniff')
  async content(@CurrentCaller() { tenantId }: Caller, @Id() id: string, @Id('attachment_id') attachmentId: string) {
    const { content, size } = await this.emails.attachment(tenantId, id, attachmentId);
    return new StreamableFile(content, { length: size, disposition: 'attachment' });
  }
}
