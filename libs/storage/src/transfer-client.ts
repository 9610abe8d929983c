import { type S3Client, S3ServiceException } from '@aws-sdk/client-s3';
import type { LocalServer } from '@postern/process';
import { createHash, hash } from 'node:crypto';
import type { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { Agent, type Dispatcher } from 'undici';
import { locateBucket } from './bucket';
import { connectorOf } from './connections';

const MIN_BYTES_PER_MS = 10;
/** This takes about 2 ms, and other work gets a turn in between. */
const HASHED_AT_ONCE = 1024 * 1024;

interface Transfer {
  method: 'GET' | 'PUT';
  key: string;
  query?: Record<string, string>;
  headers: Record<string, string>;
  body?: Buffer;
}

/**
 * Sends and fetches the bytes of objects. The SDK gives the address, the credentials and the signature. Its own way to
 * send a request takes more than twice the processor time, and copies each byte of the answer once more.
 */
export class TransferClient {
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

  /** Gives the ETag. */
  async put(key: string, body: Buffer, query?: Record<string, string>): Promise<string> {
    // The signature covers the body through its MD5, which S3 computes anyway, so it need not hash the body twice.
    const headers = { 'content-type': 'application/octet-stream', 'content-md5': await md5Of(body) };
    const response = await this.sendWithRetry({ method: 'PUT', key, query, headers, body });
    await response.body.dump();
    return String(response.headers.etag);
  }

  async get(key: string, range?: string): Promise<{ content: Readable; size: number }> {
    const { body, headers } = await this.sendWithRetry({ method: 'GET', key, headers: range ? { range } : {} });
    // The caller may not be listening yet, or any more. It finds the error on the stream.
    return { content: body.on('error', () => undefined), size: Number(headers['content-length'] ?? 0) };
  }

  close(): void {
    void this.agent.destroy();
  }

  /** S3 fails a request now and then, and expects it to be tried again. */
  private sendWithRetry(transfer: Transfer): Promise<Dispatcher.ResponseData> {
    return this.send(transfer).catch(() => this.send(transfer));
  }

  private async send({ method, key, query = {}, headers: own, body }: Transfer): Promise<Dispatcher.ResponseData> {
    const { origin, protocol, host, hostname, pathname } = (this.base ??= await locateBucket(this.client, this.bucket));
    const path = pathname + key;
    const unsigned = { ...own, host, 'x-amz-content-sha256': 'UNSIGNED-PAYLOAD' };
    const { signer, systemClockOffset } = this.client.config;
    const request = { method, protocol, hostname, path, query, headers: unsigned };
    const { headers } = await (await signer()).sign(request, { signingDate: new Date(Date.now() + systemClockOffset) });
    // undici's wait for an answer includes the upload.
    const headersTimeout = this.timeouts.socketTimeout + Math.ceil((body?.length ?? 0) / MIN_BYTES_PER_MS);
    const response = await this.agent.request({ method, origin, path, query, headers, body, headersTimeout });
    if (response.statusCode === 200 || response.statusCode === 206) return response;
    const [, name = 'Unknown'] = /<Code>(\w+)</.exec(await response.body.text()) ?? [];
    const $metadata = { httpStatusCode: response.statusCode };
    const $fault = response.statusCode < 500 ? 'client' : 'server';
    throw new S3ServiceException({ name, $fault, $metadata, message: `in answer to a ${method.toLowerCase()}` });
  }
}

async function md5Of(body: Buffer): Promise<string> {
  if (body.length <= HASHED_AT_ONCE) return hash('md5', body, 'base64');
  const md5 = createHash('md5');
  for (let start = 0; start < body.length; start += HASHED_AT_ONCE) {
    md5.update(body.subarray(start, start + HASHED_AT_ONCE));
    await setImmediate();
  }
  return md5.digest('base64');
}
