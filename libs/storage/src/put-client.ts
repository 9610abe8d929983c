import { type S3Client, S3ServiceException } from '@aws-sdk/client-s3';
import type { LocalServer } from '@postern/process';
import { hash } from 'node:crypto';
import { Agent } from 'undici';
import { locateBucket } from './bucket';
import { connectorOf } from './connections';

const MIN_BYTES_PER_MS = 10;

/**
 * Sends the bytes of objects and of their parts. The SDK gives the address, the credentials and the signature, but its
 * own way to send a request takes more than twice the processor time, and every email has several.
 */
export class PutClient {
  private readonly agent: Agent;
  private base?: URL;

  constructor(
    private readonly client: S3Client,
    private readonly bucket: string,
    private readonly timeouts: { connectionTimeout: number; socketTimeout: number },
    server?: LocalServer,
  ) {
    const connect = connectorOf(server, timeouts.connectionTimeout);
    this.agent = new Agent({ connect, bodyTimeout: timeouts.socketTimeout });
  }

  /** Gives the ETag. S3 fails a request now and then, and expects it to be tried again. */
  put(key: string, body: Buffer, query: Record<string, string> = {}): Promise<string> {
    return this.send(key, body, query).catch(() => this.send(key, body, query));
  }

  close(): void {
    void this.agent.destroy();
  }

  private async send(key: string, body: Buffer, query: Record<string, string>): Promise<string> {
    const { origin, protocol, host, hostname, pathname } = (this.base ??= await locateBucket(this.client, this.bucket));
    const path = pathname + key;
    const unsigned = {
      host,
      'content-type': 'application/octet-stream',
      // The signature covers the body through its MD5, which S3 computes anyway, so it need not hash the body twice.
      'content-md5': hash('md5', body, 'base64'),
      'x-amz-content-sha256': 'UNSIGNED-PAYLOAD',
    };
    const { signer, systemClockOffset } = this.client.config;
    const request = { method: 'PUT', protocol, hostname, path, query, headers: unsigned };
    const { headers } = await (await signer()).sign(request, { signingDate: new Date(Date.now() + systemClockOffset) });
    // undici's wait for an answer includes the upload.
    const headersTimeout = this.timeouts.socketTimeout + Math.ceil(body.length / MIN_BYTES_PER_MS);
    const response = await this.agent.request({ method: 'PUT', origin, path, query, headers, body, headersTimeout });
    const answer = await response.body.text();
    if (response.statusCode === 200) return String(response.headers.etag);
    const [, name = 'Unknown'] = /<Code>(\w+)</.exec(answer) ?? [];
    const $metadata = { httpStatusCode: response.statusCode };
    const $fault = response.statusCode < 500 ? 'client' : 'server';
    throw new S3ServiceException({ name, $fault, $metadata, message: 'in answer to a put' });
  }
}
