import { S3Client } from '@aws-sdk/client-s3';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { TransferClient } from './transfer-client';

test('a large put gets more time than a small one', async () => {
  // Stands for a slow link: each request takes two seconds to get through.
  const link = createServer((request, response) => {
    request.resume();
    setTimeout(() => response.writeHead(200, { etag: 'tag' }).end(), 2000);
  });
  await once(link.listen(0, '127.0.0.1'), 'listening');
  const client = new S3Client({
    endpoint: `http://127.0.0.1:${link.address().port}`,
    forcePathStyle: true,
    region: 'us-east-1',
    credentials: { accessKeyId: 'id', secretAccessKey: 'secret' },
  });
  const sender = new TransferClient(client, 'bucket', { connectionTimeout: 10_000, socketTimeout: 100 });
  try {
    const puts = [1, 1_000_000].map((size) => sender.put('key', Buffer.alloc(size)).catch(({ code }) => code));
    expect(await Promise.all(puts)).toEqual(['UND_ERR_HEADERS_TIMEOUT', 'tag']);
  } finally {
    sender.close();
    link.close().closeAllConnections();
  }
});
