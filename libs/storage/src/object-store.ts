import {
  AbortMultipartUploadCommand,
  CopyObjectCommand,
  DeleteObjectCommand,
  ListMultipartUploadsCommand,
  type ListMultipartUploadsOutput,
  paginateListObjectsV2,
  S3Client,
} from '@aws-sdk/client-s3';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { LastingFault, Refusal, SECOND } from '@postern/domain';
import { repeatEvery, Health, retryWhileUnavailable, Settings, SetupError, withTimeout } from '@postern/runtime';
import type { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { checkBucket, createBucketIfMissing, regionOf } from './bucket';
import { sdkAgentsOf } from './connections';
import { syncObject } from './local-sync';
import { uploadInParts } from './multipart';
import { PartBuffers } from './part-buffers';
import { codeOf, faultOf, ignoring } from './s3-errors';
import { TransferClient } from './transfer-client';

const TIMEOUTS = { connectionTimeout: 10 * SECOND, socketTimeout: 60 * SECOND };
const DELETES_AT_ONCE = 8;

/**
 * S3. A write is durable when it resolves. Any failure but a missing object comes out as Unavailable, and as a
 * LastingFault if only the operator can end it.
 */
@Injectable()
export class ObjectStore implements OnModuleInit, OnApplicationShutdown {
  readonly client: S3Client;
  /** Whether it is the server that Postern runs itself. */
  readonly isLocal: boolean;
  private readonly bucket: string;
  private readonly transfers: TransferClient;
  private readonly partBuffers = new PartBuffers();
  private readonly stopping = new AbortController();
  /** Rejects each call in progress. Large transfers have long timeouts, so a failed probe ends them sooner. */
  private readonly pending = new Set<(error: unknown) => void>();
  private reachable = true;

  constructor(
    private readonly settings: Settings,
    health: Health,
  ) {
    const {
      s3_endpoint,
      s3_bucket,
      s3_access_key_id: accessKeyId,
      s3_secret_access_key: secretAccessKey,
    } = settings.values;
    // The SDK's notice about future Node versions would be the first thing that a user sees.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    this.bucket = s3_bucket;
    const server = settings.localServerAt(s3_endpoint);
    this.isLocal = server !== undefined;
    this.client = new S3Client({
      endpoint: s3_endpoint,
      forcePathStyle: s3_endpoint !== undefined,
      region: regionOf(settings),
      credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
      // The signature covers each body already, and many S3 servers refuse the newer checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      cacheMiddleware: true,
      maxAttempts: 2,
      requestHandler: { ...TIMEOUTS, ...sdkAgentsOf(server) },
    });
    this.transfers = new TransferClient(this.client, s3_bucket, TIMEOUTS, server);
    health.watch('s3', () => this.reachable);
  }

  async onModuleInit(): Promise<void> {
    await retryWhileUnavailable(() =>
      this.call(() => createBucketIfMissing(this.client, this.bucket)).catch((error: unknown) => {
        throw error instanceof LastingFault ? new SetupError(error.message) : error;
      }),
    );
    void repeatEvery(2 * SECOND, this.stopping.signal, () => this.probe());
  }

  onApplicationShutdown(): void {
    this.stopping.abort();
    this.client.destroy();
    this.transfers.close();
  }

  put(key: string, body: Buffer): Promise<void> {
    return this.write(key, () => this.transfers.put(key, body));
  }

  /** Holds one part in memory at a time. */
  upload(key: string, content: AsyncIterable<Buffer>): Promise<void> {
    return this.write(key, () =>
      this.partBuffers.lend((buffer) =>
        uploadInParts(this.client, this.transfers, this.locationOf(key), content, buffer),
      ),
    );
  }

  copy(from: string, to: string): Promise<void> {
    return this.write(to, () =>
      this.client.send(new CopyObjectCommand({ ...this.locationOf(to), CopySource: `${this.bucket}/${from}` })),
    );
  }

  /** With `firstBytes`, only the start of the object, which must not be empty. */
  open(key: string, firstBytes?: number): Promise<{ content: Readable; size: number }> {
    return this.call(() => this.transfers.get(key, firstBytes ? `bytes=0-${firstBytes - 1}` : undefined));
  }

  /** Fills one buffer of the right size, where gathering chunks would hold the object twice. */
  async read(key: string, firstBytes?: number): Promise<Buffer> {
    const { content, size } = await this.open(key, firstBytes);
    const bytes = Buffer.allocUnsafeSlow(size);
    await this.call(async () => {
      let filled = 0;
      for await (const chunk of content) filled += (chunk as Buffer).copy(bytes, filled);
      if (filled !== size) throw new Error(`${key} ended early`);
    });
    return bytes;
  }

  async delete(keys: string[]): Promise<void> {
    // DeleteObjects needs a checksum, on which S3 servers do not agree.
    const limit = pLimit(DELETES_AT_ONCE);
    // Google Cloud Storage answers 404 for a key that is missing, where AWS answers 204.
    const remove = (key: string) =>
      this.client.send(new DeleteObjectCommand(this.locationOf(key))).catch(ignoring('NoSuchKey'));
    await Promise.all(keys.map((key) => limit(() => this.call(() => remove(key)))));
  }

  /** The next page of objects in the order of their keys. It is empty only at the end. */
  async list(after: string): Promise<{ key: string; writtenAt: Date }[]> {
    const pages = paginateListObjectsV2(
      { client: this.client },
      { Bucket: this.bucket, StartAfter: after || undefined },
    );
    return this.call(async () => {
      // S3 may give an empty page before the end, such as when it has passed only deleted versions.
      for await (const { Contents } of pages) {
        if (Contents?.length)
          return Contents.map(({ Key = '', LastModified = new Date() }) => ({ key: Key, writtenAt: LastModified }));
      }
      return [];
    });
  }

  /** Frees the parts of uploads that began before this time and never ended. */
  async abortUploads(before: Date, isOurs: (key: string) => boolean): Promise<void> {
    await this.call(async () => {
      for (let next: { KeyMarker?: string; UploadIdMarker?: string } | undefined = {}; next;) {
        const page: ListMultipartUploadsOutput = await this.client.send(
          new ListMultipartUploadsCommand({ Bucket: this.bucket, ...next }),
        );
        for (const { Key = '', UploadId, Initiated = before } of page.Uploads ?? []) {
          if (Initiated >= before || !isOurs(Key)) continue;
          const command = new AbortMultipartUploadCommand({ ...this.locationOf(Key), UploadId });
          await this.client.send(command).catch(ignoring('NoSuchUpload'));
        }
        const { IsTruncated, NextKeyMarker: KeyMarker, NextUploadIdMarker: UploadIdMarker } = page;
        next = IsTruncated && KeyMarker ? { KeyMarker, UploadIdMarker } : undefined;
      }
    });
  }

  /** A lasting fault is thrown, which shows its cause in `/readyz`. */
  private async probe(): Promise<void> {
    const fault = await withTimeout(5 * SECOND, 'S3', checkBucket(this.client, this.bucket)).catch(faultOf);
    this.reachable = !fault;
    if (!fault) return;
    for (const fail of this.pending) fail(fault);
    if (fault instanceof LastingFault) throw fault;
  }

  private locationOf(key: string) {
    return { Bucket: this.bucket, Key: key };
  }

  private write(key: string, send: () => Promise<unknown>): Promise<void> {
    const folder = this.settings.values.s3_local_dir;
    return this.call(async () => {
      await send();
      if (folder) await syncObject(folder, `${this.bucket}/${key}`);
    });
  }

  private async call<T>(work: () => Promise<T>): Promise<T> {
    let fail!: (error: unknown) => void;
    try {
      return await new Promise<T>((resolve, reject) => {
        this.pending.add((fail = reject));
        work().then(resolve, reject);
      });
    } catch (error) {
      if (codeOf(error) === 'NoSuchKey') throw new Refusal('not_found', 'The object is no longer in the store.');
      throw error instanceof Refusal ? error : faultOf(error);
    } finally {
      this.pending.delete(fail);
    }
  }
}
