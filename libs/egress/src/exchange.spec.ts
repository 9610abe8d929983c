import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { closed, openEgress, rawReceiver, receiver } from '../../../test/egress/receivers';
import { excerpt } from './excerpt';

const OK = 'HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok';

describe('verdicts', () => {
  it('posts the bytes and headers, and reports the answer', async () => {
    let seen;
    const { url } = await receiver(async (request, response) => {
      seen = { method: request.method, url: request.url, sign: request.headers['x-sign'], body: await buffer(request) };
      response.writeHead(429, { 'Retry-After': '120' }).end('slow down');
    });
    const body = Buffer.alloc(1 << 20, 'é');
    const outcome = await openEgress().send(`${url}a b/é?x=1#no`, { body, headers: { 'X-Sign': 'v1' } });
    expect(outcome).toMatchObject({ status: 429, body: 'slow down', retryAfter: '120' });
    expect({ ...seen, body: seen.body.equals(body) }).toEqual({
      method: 'POST',
      url: '/a%20b/%C3%A9?x=1',
      sign: 'v1',
      body: true,
    });
  });

  it('does not follow a redirect', async () => {
    const other = await receiver();
    const { url } = await receiver((_, response) => response.writeHead(307, { location: other.url }).end());
    expect(await openEgress().send(url)).toMatchObject({ status: 307 });
    expect(other.sockets).toHaveLength(0);
  });

  it('takes the status of an answer whose body drips without end, and hangs up', async () => {
    const { url, sockets } = await receiver((_, response) => {
      const timer = setInterval(() => response.write('.'), 10);
      response.on('close', () => clearInterval(timer));
    });
    const outcome = await openEgress().send(url, { timeoutMs: 600_000 });
    expect(outcome).toMatchObject({ status: 200, body: expect.stringMatching(/^\.+$/) });
    await closed(sockets[0]);
  });

  it('takes the status of a 100 MB answer without reading it', async () => {
    let megabytes = 0;
    const { url, sockets } = await receiver((_, response) => {
      const pump = () => (++megabytes < 100 ? response.write(Buffer.alloc(1 << 20, 'x')) : response.end());
      response.on('drain', pump);
      pump();
    });
    expect(await openEgress().send(url)).toMatchObject({ status: 200, body: 'x'.repeat(4096) });
    await closed(sockets[0]);
    expect(megabytes).toBeLessThan(100);
  });

  it.each([
    ['a body cut short', 'HTTP/1.1 200 OK\r\ncontent-length: 99\r\n\r\nhalf', 200, 'half'],
    ['broken chunks', 'HTTP/1.1 202 OK\r\ntransfer-encoding: chunked\r\n\r\n2\r\nok\r\nzz', 202, 'ok'],
    ['HTTP/1.0', 'HTTP/1.0 200 OK\r\n\r\nold', 200, 'old'],
    ['early hints first', `HTTP/1.1 103 Early Hints\r\n\r\n${OK}`, 200, 'ok'],
    ['30 KB of headers', `HTTP/1.1 204 OK\r\nset-cookie: ${'a'.repeat(30_000)}\r\n\r\n`, 204, ''],
    ['NUL and bytes that are not UTF-8', 'HTTP/1.0 500 No\r\n\r\na\0b\xff', 500, 'a\uFFFDb\uFFFD'],
  ])('reads an answer with %s', async (_, bytes, status, body) => {
    const { url } = await rawReceiver((socket) => socket.end(bytes, 'latin1'));
    expect(await openEgress().send(url)).toMatchObject({ status, body });
  });

  it.each([
    ['nothing', '', 'closed before an answer'],
    ['another protocol', 'SSH-2.0-OpenSSH\r\n', 'not HTTP'],
    ['endless headers', `HTTP/1.1 200 OK\r\n${'a: b\r\n'.repeat(40_000)}`, 'headers are too large'],
    ['endless 1xx', 'HTTP/1.1 102 Processing\r\n\r\n'.repeat(200), 'Only 1xx'],
  ])('explains an endpoint that sends %s', async (_, bytes, detail) => {
    const { url, sockets } = await rawReceiver((socket) => socket.end(bytes));
    const outcome = await openEgress().send(url);
    expect(outcome).toMatchObject({ failure: 'connection', detail: expect.stringContaining(detail) });
    expect(sockets).toHaveLength(1);
  });

  it('times out an endpoint that drips its headers, and hangs up', async () => {
    const { url, sockets } = await rawReceiver((socket) => {
      socket.write('HTTP/1.1 200 OK\r\nx: ');
      const timer = setInterval(() => socket.write('a'), 10);
      socket.on('close', () => clearInterval(timer));
    });
    const outcome = await openEgress().send(url, { timeoutMs: 500 });
    expect(outcome).toMatchObject({ failure: 'timeout', detail: expect.stringContaining('within 0.5 s') });
    await closed(sockets[0]);
  });

  it('explains a header that cannot be sent', async () => {
    const outcome = await openEgress().send((await receiver()).url, { headers: { 'X-Note': 'a\r\nb: c' } });
    expect(outcome).toMatchObject({ failure: 'connection', detail: expect.stringContaining('invalid X-Note header') });
  });

  it('gives an outcome for any damaged answer', async () => {
    const whole = 'HTTP/1.1 200 OK\r\nconnection: close\r\ntransfer-encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n';
    let answer = '';
    const { url } = await rawReceiver((socket) => socket.end(answer, 'latin1'));
    const { send } = openEgress();
    const noise = fc.oneof(fc.string({ unit: 'binary-ascii' }), fc.constantFrom('\r\n', '1', OK, 'upgrade: x\r\n'));
    await fc.assert(
      fc.asyncProperty(fc.noBias(fc.nat(whole.length)), fc.nat(20), noise, async (at, cut, inserted) => {
        answer = whole.slice(0, at) + inserted + whole.slice(at + cut);
        const outcome = await send(url);
        return 'status' in outcome || outcome.failure === 'connection';
      }),
      { seed: 4, numRuns: 200 },
    );
  });

  it('keeps at most 4 KB of well-formed text with no NUL, whatever the bytes', () => {
    fc.assert(
      fc.property(fc.uint8Array({ minLength: 1 }), fc.nat(9000), (pattern, length) => {
        const text = excerpt(Buffer.alloc(length, pattern));
        return Buffer.byteLength(text) <= 4096 && text.isWellFormed() && !text.includes('\0');
      }),
      { seed: 4 },
    );
    expect(excerpt(Buffer.from('€'.repeat(2000)))).toBe('€'.repeat(1365));
  });
});

describe('a connection that is used again', () => {
  it('carries one request after another', async () => {
    const { url, sockets } = await receiver();
    const { send } = openEgress();
    for (let i = 0; i < 5; i++) expect(await send(`${url}${i}`)).toMatchObject({ status: 200, body: 'ok' });
    expect(sockets).toHaveLength(1);
  });

  it.each([
    ['closed', (socket) => socket.end()],
    ['reset', (socket) => socket.resetAndDestroy()],
    ['dropped with a 408', (socket) => socket.end('HTTP/1.1 408 Timeout\r\nConnection: close\r\n\r\n')],
  ])('is replaced at once when it is %s under the request', async (_, drop) => {
    const { url, sockets } = await rawReceiver((socket, number) => (number === 1 ? socket.write(OK) : drop(socket)));
    const { send } = openEgress();
    await send(url);
    expect(await send(url)).toMatchObject({ status: 200, body: 'ok' });
    expect(sockets).toHaveLength(2);
  });

  it('is replaced when it was closed just before the request', async () => {
    const { url, sockets } = await receiver();
    const { send } = openEgress();
    for (let i = 0; i < 5; i++) {
      expect(await send(url)).toMatchObject({ status: 200 });
      sockets[i].destroy();
    }
  });

  it('is replaced only once', async () => {
    let requests = 0;
    const { url } = await rawReceiver((socket) => (++requests <= 3 ? socket.write(OK) : socket.end()));
    const { send } = openEgress();
    await Promise.all([send(url), send(url), send(url)]);
    expect(await send(url)).toMatchObject({ failure: 'connection' });
    expect(requests).toBe(5);
  });

  it('is not replaced once the endpoint has begun to answer', async () => {
    const { url, sockets } = await rawReceiver((socket, number) =>
      number === 1 ? socket.write(OK) : socket.end('HTTP/1.1 200 OK\r\nx-'),
    );
    const { send } = openEgress();
    await send(url);
    expect(await send(url)).toMatchObject({ failure: 'connection' });
    expect(sockets).toHaveLength(1);
  });
});
