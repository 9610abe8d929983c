import { once } from 'node:events';
import { get } from 'node:http';
import { connect } from 'node:http2';
import { GrpcClient, RPCS } from './grpc/client';
import { EMAILS } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { until } from './system/until';

const postern = usePostern({ env: { POSTERN_REQUEST_STALL_SECONDS: '5' } });
const statusOf = async (tenant, path = '/v1/webhooks') => (await tenant.call('GET', path)).status;

/** Makes one call after another, and gives the number that were answered before the first refusal. */
async function countUntilRefused(most: number, isRefused: () => Promise<boolean>) {
  let count = 0;
  while (count < most && !(await isRefused())) count++;
  return count;
}

test("over HTTP, a tenant's unread answers are bounded and then dropped, while another tenant reads on", async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  await busy.mailbox();
  // It is far more than the buffers of a socket take.
  const text = `${'x'.repeat(98)}\r\n`.repeat(200_000);
  const { id } = await busy.post(
    `${EMAILS}?to=a@${busy.domain}`,
    message({ text, file: { name: 'a.pdf', content: Buffer.from('file') } }),
  );
  await until(async () => (await busy.get(EMAILS)).data.length > 0);
  const [{ download_url }] = (await busy.get(`${EMAILS}/${id}`)).attachments;

  const answered = await countUntilRefused(8, async () => {
    const request = get(postern.urlOf('GET', `${EMAILS}/${id}`), { headers: busy.headers, agent: false });
    postern.cleanups.push(() => request.destroy());
    const [response] = await once(request, 'response');
    return response.on('error', () => undefined).statusCode === 429;
  });
  // Four fill the tenant's share, and the fifth passes it.
  expect(answered).toBe(5);
  expect(await statusOf(quiet)).toBe(200);
  expect((await fetch(download_url)).status).toBe(429);
  await busy.publish();
  await busy.post('/v1/api-keys', { name: 'Changes still pass' });

  await until(async () => (await statusOf(busy)) === 200, 90_000);
  expect(await (await fetch(download_url)).text()).toBe('file');
}, 150_000);

test('over gRPC, unread answers are bounded too, and those that are read or cut off give their room back', async () => {
  const [busy, quiet] = [await postern.tenant(), await postern.tenant()];
  const id = await busy.publish({ a: 'x'.repeat(1_000_000) });
  await until(async () => (await statusOf(busy, `/v1/events/${id}`)) === 200);
  const reader = new GrpcClient(postern.process(), busy.headers);
  for (let count = 0; count < 70; count++) await reader.ok('GetEvent', { id });

  const { path, requestSerialize } = RPCS.GetEvent;
  const request = requestSerialize({ id });
  const session = connect(`http://127.0.0.1:${postern.env.POSTERN_GRPC_PORT}`, { settings: { initialWindowSize: 0 } });
  postern.cleanups.push(() => session.destroy());
  const answered = await countUntilRefused(100, async () => {
    const headers = { ...busy.headers, ':method': 'POST', ':path': path, 'content-type': 'application/grpc' };
    const stream = session.request(headers).on('error', () => undefined);
    const [head] = await once(stream.end(Buffer.concat([Buffer.of(0, 0, 0, 0, request.length), request])), 'response');
    return 'grpc-status' in head;
  });
  expect(answered).toBe(69);
  expect(await reader.call('GetEvent', { id })).toMatchObject({
    code: 'RESOURCE_EXHAUSTED',
    details: expect.stringContaining('unread answers'),
  });
  expect([await statusOf(busy), await statusOf(quiet)]).toEqual([429, 200]);

  await until(async () => (await statusOf(busy)) === 200, 90_000);
}, 150_000);
