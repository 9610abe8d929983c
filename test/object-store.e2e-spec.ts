import { DeleteBucketCommand, CreateBucketCommand } from '@aws-sdk/client-s3';
import { LastingFault, Unavailable } from '@postern/domain';
import { Health, logger, Settings, SetupError } from '@postern/runtime';
import { Downloads, ObjectStore } from '@postern/storage';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { REGION, useMinio } from './storage/minio';
import { until } from './system/until';

logger.level = 'silent';
const minio = useMinio();
const cleanups: (() => unknown)[] = [];
afterEach(() => {
  for (const cleanup of cleanups.splice(0)) cleanup();
  delete process.env.AWS_REGION;
});

const KEYS = { POSTERN_S3_ACCESS_KEY_ID: 'id', POSTERN_S3_SECRET_ACCESS_KEY: 'secret' };
const OWNER = { tenant_id: 'default', nonce: 'a'.repeat(14) };
const FILE = { id: 'b'.repeat(14), file_name: 'a.pdf', content_type: 'application/pdf' };
const KEY = `default/aa/${OWNER.nonce}.${FILE.id}`;

/** Nothing is sent until the store is started or used. */
function storeOf(env) {
  const [settings, health] = [new Settings({ POSTERN_KAFKA_BROKERS: 'unused:9092', ...env }), new Health()];
  const store = new ObjectStore(settings, health);
  cleanups.push(() => store.onApplicationShutdown());
  return { store, health, downloads: new Downloads(settings, store) };
}

/** Gives what ended the start. A start that waits instead fails the test. */
async function failureOfStart(env) {
  let failure;
  storeOf(env)
    .store.onModuleInit()
    .catch((error) => (failure = error));
  await until(() => failure, 20_000);
  expect(failure).toBeInstanceOf(SetupError);
  return failure.message;
}

test('temporary credentials are renewed if a download URL would outlast them', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'postern-aws-'));
  const env = { ...process.env };
  cleanups.push(() => ((process.env = env), rmSync(folder, { recursive: true })));
  const [config, issued] = [join(folder, 'config'), join(folder, 'issued')];
  writeFileSync(config, `[profile role]\ncredential_process = cat ${issued}\n`);
  const aws = { AWS_CONFIG_FILE: config, AWS_PROFILE: 'role', AWS_EC2_METADATA_DISABLED: 'true' };
  process.env = { ...env, ...aws, AWS_SHARED_CREDENTIALS_FILE: join(folder, 'none') };
  const issue = (AccessKeyId, minutes) => {
    const Expiration = new Date(Date.now() + minutes * 60_000);
    writeFileSync(issued, JSON.stringify({ Version: 1, AccessKeyId, SecretAccessKey: 'secret', Expiration }));
  };
  const { store, downloads } = storeOf({ POSTERN_S3_ENDPOINT: minio.env.POSTERN_S3_ENDPOINT });

  issue('old', 14);
  await store.client.config.credentials();
  issue('new', 60);
  expect(await downloads.urlOf(OWNER, FILE)).toContain('X-Amz-Credential=new');
});

describe('on MinIO', () => {
  const inRegion = (env = {}) => ({ ...minio.env, POSTERN_S3_REGION: REGION, ...env });

  test('a bucket with a dot is made, and its objects are written, copied, listed, downloaded and deleted', async () => {
    const { store, downloads } = storeOf(inRegion({ POSTERN_S3_BUCKET: 'mail.example.test' }));
    await store.onModuleInit();
    const large = Buffer.alloc(17 << 20, 'large');
    await store.put(KEY, Buffer.from('file'));
    await store.upload('large', Readable.from([large]));
    await store.copy('large', 'z');

    expect((await store.read('z')).equals(large)).toBe(true);
    expect(`${await store.read('z', 7)}`).toBe('largela');
    expect(await (await fetch(await downloads.urlOf(OWNER, FILE))).text()).toBe('file');
    expect((await store.list(KEY)).map(({ key }) => key)).toEqual(['large', 'z']);
    await store.delete([KEY, 'large', 'z', 'missing']);
    expect(await store.list('')).toEqual([]);
    await expect(store.read(KEY)).rejects.toMatchObject({ kind: 'not_found' });
  });

  test('a wrong region ends the start, and the right one is named', async () => {
    const message = await failureOfStart(inRegion({ POSTERN_S3_REGION: 'us-west-1' }));
    expect(message).toContain('POSTERN_S3_REGION');
    expect(message).toContain(REGION);
  });

  test('AWS_REGION counts where POSTERN_S3_REGION is not set', async () => {
    process.env.AWS_REGION = REGION;
    const { store, downloads } = storeOf(minio.env);
    expect(await downloads.urlOf(OWNER, FILE)).toContain(REGION);
    await store.onModuleInit();
    await store.put(KEY, Buffer.from('file'));
    expect(await (await fetch(await downloads.urlOf(OWNER, FILE))).text()).toBe('file');

    process.env.AWS_REGION = 'us-west-1';
    expect(await storeOf(inRegion()).store.client.config.region()).toBe(REGION);
  });

  test.each([
    ['a wrong secret', { POSTERN_S3_SECRET_ACCESS_KEY: 'typo' }, 'S3 refuses access'],
    ['a name that no bucket can have', { POSTERN_S3_BUCKET: 'My_Mail' }, 'POSTERN_S3_BUCKET'],
  ])('%s ends the start', async (_, env, advice) => {
    expect(await failureOfStart(inRegion(env))).toContain(advice);
  });

  test('a bucket that goes missing is a lasting fault in every call and in readiness, until it is back', async () => {
    const Bucket = 'vanishing';
    const { store, health } = storeOf(inRegion({ POSTERN_S3_BUCKET: Bucket }));
    await store.onModuleInit();
    await minio.client.send(new DeleteBucketCommand({ Bucket }));

    for (const call of [
      () => store.put(KEY, Buffer.from('file')),
      () => store.read(KEY),
      () => store.delete([KEY]),
      () => store.list(''),
    ]) {
      await expect(call()).rejects.toBeInstanceOf(LastingFault);
    }
    await until(() => health.failing.join().includes('POSTERN_S3_BUCKET'));
    await minio.client.send(new CreateBucketCommand({ Bucket }));
    await until(() => health.failing.length === 0);
  });
});

describe("with a cloud's documented answers", () => {
  const error = (status, code, headers = {}) => [status, `<Error><Code>${code}</Code></Error>`, headers];

  async function answering(answer) {
    const server = createServer((request, response) => {
      const [status, body = '', headers = {}] = answer(request.method, new URL(request.url, 'http://s3').searchParams);
      request.resume().on('end', () => response.writeHead(status, headers).end(body));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    cleanups.push(() => server.close().closeAllConnections());
    return { ...KEYS, POSTERN_S3_ENDPOINT: `http://127.0.0.1:${server.address().port}` };
  }

  test("Google's 404 for deleting a missing key is no failure", async () => {
    const { store } = storeOf(await answering(() => error(404, 'NoSuchKey')));
    await expect(store.delete([KEY])).resolves.toBeUndefined();
  });

  test('a listing goes on past pages that are empty but truncated', async () => {
    const more = (token) => `<IsTruncated>true</IsTruncated><NextContinuationToken>${token}</NextContinuationToken>`;
    const pages = { first: more('second'), second: more('third'), third: `<Contents><Key>${KEY}</Key></Contents>` };
    const page = (_, query) => [
      200,
      `<ListBucketResult>${pages[query.get('continuation-token') ?? 'first']}</ListBucketResult>`,
    ];
    expect(await storeOf(await answering(page)).store.list('')).toMatchObject([{ key: KEY }]);
  });

  test('so does a listing of uploads, and one that has ended meanwhile is no failure', async () => {
    const upload = (id) =>
      `<Upload><Key>${KEY}</Key><UploadId>${id}</UploadId><Initiated>2020-01-01T00:00:00Z</Initiated></Upload>`;
    const more =
      '<IsTruncated>true</IsTruncated><NextKeyMarker>a</NextKeyMarker><NextUploadIdMarker>0</NextUploadIdMarker>';
    const aborted = [];
    const env = await answering((method, query) => {
      if (method === 'DELETE') return aborted.push(query.get('uploadId')) && error(404, 'NoSuchUpload');
      const page =
        query.get('key-marker') === 'a' && query.get('upload-id-marker') === '0' ? upload(1) + upload(2) : more;
      return [200, `<ListMultipartUploadsResult>${page}</ListMultipartUploadsResult>`];
    });
    await storeOf(env).store.abortUploads(new Date(), () => true);
    expect(aborted).toEqual(['1', '2']);
  });

  test("AWS's redirect to another region ends the start, and that region is named", async () => {
    const env = await answering(() => error(301, 'PermanentRedirect', { 'x-amz-bucket-region': 'ap-south-1' }));
    expect(await failureOfStart(env)).toMatch(/ap-south-1.*POSTERN_S3_REGION/);
  });

  test('a missing bucket that may not be created ends the start', async () => {
    const env = await answering((method) =>
      method === 'PUT' ? error(403, 'AccessDenied') : error(404, 'NoSuchBucket'),
    );
    expect(await failureOfStart(env)).toMatch(/no such bucket.*POSTERN_S3_BUCKET.*AccessDenied/);
  });

  test.each([
    [403, 'AccessDenied', true],
    [400, 'AuthorizationHeaderMalformed', true],
    [403, 'RequestTimeTooSkewed', false],
    [400, 'RequestTimeout', false],
    [400, 'ExpiredToken', false],
    [503, 'SlowDown', false],
  ])('%i %s is a lasting fault: %s', async (status, code, isLasting) => {
    const { store } = storeOf(await answering(() => error(status, code)));
    for (const call of [() => store.put(KEY, Buffer.from('file')), () => store.delete([KEY])]) {
      const failure = await call().catch((thrown) => thrown);
      expect([failure instanceof Unavailable, failure instanceof LastingFault]).toEqual([true, isLasting]);
      expect(failure.message).toContain(code);
    }
  });
});

// A URL is only computed here. AWS's certificate covers one label before s3, so a name with a dot goes in the path.
test.each([
  ['mail', 'eu-west-1', 'https://mail.s3.eu-west-1.amazonaws.com'],
  ['mail.example.com', 'eu-west-1', 'https://s3.eu-west-1.amazonaws.com/mail.example.com'],
  ['mail', 'cn-north-1', 'https://mail.s3.cn-north-1.amazonaws.com.cn'],
])('a download from the bucket %s at AWS in %s is at %s', async (bucket, region, base) => {
  const { downloads } = storeOf({ ...KEYS, POSTERN_S3_BUCKET: bucket, POSTERN_S3_REGION: region });
  expect((await downloads.urlOf(OWNER, FILE)).split('?')[0]).toBe(`${base}/${KEY}`);
});
