import { Controller, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import { Endpoint, unreadAnswers } from '@postern/api';
import { Refusal, SECOND, Unavailable } from '@postern/domain';
import { Settings } from '@postern/runtime';
import { connectorOf, DOWNLOADS_PATH } from '@postern/storage';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Agent, request as fetchFrom } from 'undici';

const SIGNED_OBJECT = new RegExp(`^${DOWNLOADS_PATH}(/([\\w-]+)/\\w+/\\w+\\.\\w+\\?.*X-Amz-Signature=.*)$`);
const PASSED_ON = ['content-type', 'content-length', 'content-disposition', 'content-range', 'accept-ranges', 'etag'];

/** Passes presigned downloads on to the local S3 server, which checks them. So one port is all there is to expose. */
@ApiExcludeController()
@Controller(DOWNLOADS_PATH)
export class DownloadsController {
  private readonly agent: Agent;

  constructor(private readonly settings: Settings) {
    this.agent = new Agent({ connect: connectorOf(settings.localServerAt(settings.values.s3_endpoint)) });
  }

  @Endpoint('GET', '*', { access: 'public', summary: 'Download an attachment' })
  async download(@Req() request: FastifyRequest, @Res() reply: FastifyReply) {
    const { s3_local_dir, s3_endpoint, s3_bucket } = this.settings.values;
    const [, target, tenantId = ''] = SIGNED_OBJECT.exec(request.url) ?? [];
    if (!s3_local_dir || !s3_endpoint || !target)
      throw new Refusal('forbidden', 'This is not a download URL. Use one whole, as it was given.');

    const options = { dispatcher: this.agent, headers: { range: request.headers.range }, headersTimeout: 10 * SECOND };
    const { statusCode, headers, body } = await fetchFrom(`${s3_endpoint}/${s3_bucket}${target}`, options).catch(
      (error: unknown) => {
        throw new Unavailable('S3', error);
      },
    );
    if (statusCode >= 400 && statusCode !== 416) {
      await body.dump();
      if (statusCode >= 500) throw new Unavailable('S3', `it answered ${statusCode}`);
      if (statusCode === 404) throw new Refusal('not_found', 'The file has been deleted.');
      throw new Refusal(
        'forbidden',
        "This URL has expired or was changed. Get a new one from the email's attachments call.",
      );
    }
    // S3 has checked the signature by now. Any earlier, a stranger could use up a tenant's share by naming it.
    try {
      unreadAnswers.check(tenantId);
    } catch (error) {
      body.on('error', () => undefined).destroy();
      throw error;
    }
    request.raw.tenantId = tenantId;
    for (const name of PASSED_ON) if (headers[name]) reply.header(name, headers[name]);
    await reply
      .status(statusCode)
      .headers({ 'x-content-type-options': 'nosniff', 'content-security-policy': 'sandbox' })
      .send(body);
  }
}
