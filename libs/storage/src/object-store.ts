import {
  AbortMultipartUploadCommand,
  BucketAlreadyOwnedByYou,
  type BucketLocationConstraint,
  CopyObjectCommand,
  CreateBucketCommand,
  DeleteObjectCommand,
  GetObjectCommand,
  HeadBucketCommand,
  ListMultipartUploadsCommand,
  ListObjectsV2Command,
  NoSuchKey,
  NotFound,
  S3Client,
  S3ServiceException,
} from '@aws-sdk/client-s3';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Refusal, SECOND, Unavailable } from '@postern/domain';
import { every, Health, patiently, Settings, SetupError, within } from '@postern/runtime';
import type { Readable } from 'node:stream';
import pLimit from 'p-limit';
import { ByteSender } from './byte-sender';
import { ownerOfKey } from './keys';
import { syncObject } from './local-sync';
import { uploadInParts } from './multipart';

/** Slow uploads must not leave the probe waiting for a socket. */
const AGENT = { maxSockets: Infinity };
const TIMEOUTS = { connectionTimeout: 10 * SECOND, socketTimeout: 60 * SECOND };
const DELETES_AT_ONCE = 8;

/** S3. A write is durable when it resolves, and any failure but a missing object comes out as Unavailable. */
@Injectable()
export class ObjectStore implements OnModuleInit, OnApplicationShutdown {
  readonly client: S3Client;
  private readonly bucket: string;
  private readonly sender: ByteSender;
  private readonly stopping = new AbortController();
  /** A large transfer may be slow, so its deadline is far: it fails sooner when S3 no longer answers a probe. */
  private readonly pending = new Set<(error: unknown) => void>();
  private reachable = true;

  constructor(
    private readonly settings: Settings,
    health: Health,
  ) {
    const {
      s3_endpoint,
      s3_region,
      s3_bucket,
      s3_access_key_id: accessKeyId,
      s3_secret_access_key: secretAccessKey,
    } = settings.values;
    // The SDK's notice about future Node versions would be the first thing that a user sees.
    process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
    this.bucket = s3_bucket;
    this.client = new S3Client({
      endpoint: s3_endpoint,
      forcePathStyle: s3_endpoint !== undefined,
      region: s3_region,
      credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
      // The signature covers each body already, and many S3 servers refuse the newer checksums.
      requestChecksumCalculation: 'WHEN_REQUIRED',
      responseChecksumValidation: 'WHEN_REQUIRED',
      cacheMiddleware: true,
      maxAttempts: 2,
      requestHandler: { ...TIMEOUTS, httpAgent: AGENT, httpsAgent: AGENT },
    });
    this.sender = new ByteSender(this.client, s3_bucket, TIMEOUTS);
    health.watch('s3', () => this.reachable);
  }

  async onModuleInit(): Promise<void> {
    await patiently(() => this.attempt(() => this.createBucket()));
    void every(2 * SECOND, this.stopping.signal, async () => {
      const answer = within(5 * SECOND, 'S3', this.client.send(new HeadBucketCommand({ Bucket: this.bucket })));
      this.reachable = await answer.then(Boolean, () => false);
      if (!this.reachable) for (const fail of this.pending) fail(new Error('it has stopped answering'));
    });
  }

  onApplicationShutdown(): void {
    this.stopping.abort();
    this.client.destroy();
    this.sender.close();
  }

  put(key: string, body: Buffer): Promise<void> {
    return this.write(key, () => this.sender.put(key, body));
  }

  /** Holds one 5 MB part in memory at a time. */
  upload(key: string, content: AsyncIterable<Buffer>): Promise<void> {
    return this.write(key, () => uploadInParts(this.client, this.sender, this.at(key), content));
  }

  copy(from: string, to: string): Promise<void> {
    return this.write(to, () =>
      this.client.send(new CopyObjectCommand({ ...this.at(to), CopySource: `${this.bucket}/${from}` })),
    );
  }

  async open(key: string): Promise<{ content: Readable; size: number }> {
    const { Body, ContentLength } = await this.attempt(() => this.client.send(new GetObjectCommand(this.at(key))));
    return { content: Body as Readable, size: ContentLength ?? 0 };
  }

  /** Fills one buffer of the right size, where gathering chunks would hold the object twice. */
  async read(key: string): Promise<Buffer> {
    const { content, size } = await this.open(key);
    const bytes = Buffer.allocUnsafeSlow(size);
    await this.attempt(async () => {
      let filled = 0;
      for await (const chunk of content) filled += (chunk as Buffer).copy(bytes, filled);
      if (filled !== size) throw new Error(`${key} ended early`);
    });
    return bytes;
  }

  async delete(keys: string[]): Promise<void> {
    // DeleteObjects needs a checksum, on which S3 servers do not agree.
    const limit = pLimit(DELETES_AT_ONCE);
    await Promise.all(
      keys.map((key) => limit(() => this.attempt(() => this.client.send(new DeleteObjectCommand(this.at(key)))))),
    );
  }

  /** The next page of objects in the order of their keys. It is empty at the end. */
  async list(after: string): Promise<{ key: string; writtenAt: Date }[]> {
    const command = new ListObjectsV2Command({ Bucket: this.bucket, StartAfter: after || undefined });
    const { Contents = [] } = await this.attempt(() => this.client.send(command));
    return Contents.map(({ Key = '', LastModified = new Date() }) => ({ key: Key, writtenAt: LastModified }));
  }

  /** Frees the parts of Postern's uploads that began before this time and never ended, up to a page of them. */
  async abortUploads(before: Date): Promise<void> {
    await this.attempt(async () => {
      const { Uploads = [] } = await this.client.send(new ListMultipartUploadsCommand({ Bucket: this.bucket }));
      for (const { Key = '', UploadId, Initiated = before } of Uploads) {
        if (!ownerOfKey(Key) || Initiated >= before) continue;
        await this.client.send(new AbortMultipartUploadCommand({ ...this.at(Key), UploadId }));
      }
    });
  }

  private at(key: string) {
    return { Bucket: this.bucket, Key: key };
  }

  private write(key: string, send: () => Promise<unknown>): Promise<void> {
    const folder = this.settings.values.s3_local_dir;
    return this.attempt(async () => {
      await send();
      if (folder) await syncObject(folder, `${this.bucket}/${key}`);
    });
  }

  private async attempt<T>(work: () => Promise<T>): Promise<T> {
    let fail!: (error: unknown) => void;
    try {
      return await new Promise<T>((resolve, reject) => {
        this.pending.add((fail = reject));
        work().then(resolve, reject);
      });
    } catch (error) {
      if (error instanceof NoSuchKey) throw new Refusal('not_found', 'The object is no longer in the store.');
      throw error instanceof Refusal || error instanceof SetupError ? error : new Unavailable('S3', error);
    } finally {
      this.pending.delete(fail);
    }
  }

  private async createBucket(): Promise<void> {
    try {
      await this.client.send(new HeadBucketCommand({ Bucket: this.bucket }));
    } catch (error) {
      if (error instanceof S3ServiceException && error.$metadata.httpStatusCode === 403) {
        throw new SetupError(
          `S3 refuses access to the bucket ${this.bucket}. Check POSTERN_S3_BUCKET and the credentials.`,
        );
      }
      if (!(error instanceof NotFound)) throw error;
      const region = this.settings.values.s3_region;
      const place = region === 'us-east-1' ? undefined : { LocationConstraint: region as BucketLocationConstraint };
      await this.client
        .send(new CreateBucketCommand({ Bucket: this.bucket, CreateBucketConfiguration: place }))
        .catch((cause: unknown) => {
          // Another replica was quicker.
          if (!(cause instanceof BucketAlreadyOwnedByYou)) throw cause;
        });
    }
  }
}
