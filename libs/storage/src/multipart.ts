import {
  AbortMultipartUploadCommand,
  type CompletedPart,
  CompleteMultipartUploadCommand,
  CreateMultipartUploadCommand,
  type S3Client,
} from '@aws-sdk/client-s3';
import type { TransferClient } from './transfer-client';

/** Reuses one buffer for all parts. `@aws-sdk/lib-storage` copies each part, and needs about 40% more memory. */
async function* partsOf(
  content: AsyncIterable<Buffer>,
  part: Buffer,
): AsyncGenerator<{ Body: Buffer; isLast: boolean }> {
  let filled = 0;
  for await (const chunk of content) {
    for (let taken = 0; taken < chunk.length;) {
      if (filled === part.length) yield { Body: part, isLast: false };
      filled %= part.length;
      const count = chunk.copy(part, filled, taken);
      taken += count;
      filled += count;
    }
  }
  yield { Body: part.subarray(0, filled), isLast: true };
}

/** Streams an object of unknown size to S3, in parts as large as the buffer. */
export async function uploadInParts(
  client: S3Client,
  sender: TransferClient,
  at: { Bucket: string; Key: string },
  content: AsyncIterable<Buffer>,
  buffer: Buffer,
): Promise<void> {
  const Parts: CompletedPart[] = [];
  let UploadId;
  try {
    for await (const { Body, isLast } of partsOf(content, buffer)) {
      if (isLast && !UploadId) {
        await sender.put(at.Key, Body);
        return;
      }
      UploadId ??= (await client.send(new CreateMultipartUploadCommand(at))).UploadId;
      const PartNumber = Parts.length + 1;
      const ETag = await sender.put(at.Key, Body, { partNumber: String(PartNumber), uploadId: String(UploadId) });
      Parts.push({ PartNumber, ETag });
    }
    await client.send(new CompleteMultipartUploadCommand({ ...at, UploadId, MultipartUpload: { Parts } }));
  } catch (error) {
    // Retention frees the parts if this fails too.
    if (UploadId) client.send(new AbortMultipartUploadCommand({ ...at, UploadId })).catch(() => undefined);
    throw error;
  }
}
