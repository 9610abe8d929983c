import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { startListener, until } from '../../../../test/smtp/conversation';
import { selfSignedCertificate } from './certificate';

const proxies = ['127.0.0.0/8'];
const from = (ip) => `PROXY TCP${ip.includes(':') ? 6 : 4} ${ip} ${ip} 40000 25\r\n`;
const binary = (hex) => Buffer.from(`0d0a0d0a000d0a515549540a${hex.replaceAll(' ', '')}`, 'hex');

describe('STARTTLS', () => {
  it('uses a key of its own, and forgets all that came before the handshake', async () => {
    const { greet, received } = await startListener();
    const client = await greet();
    const certificate = await client.startTls('STARTTLS\r\nEHLO injected.test');
    expect(certificate.subject.CN).toBe('mx.example.test');
    expect(await client.say('MAIL FROM:<>')).toMatch(/^503 /);
    expect(await client.say('EHLO secure.test')).not.toContain('STARTTLS');
    expect(await client.send('secret')).toMatch(/^250 /);
    expect(received).toMatchObject([{ helo: 'secure.test', content: 'secret\r\n' }]);

    const other = await (await startListener()).greet();
    expect((await other.startTls()).modulus).not.toBe(certificate.modulus);
  });

  it('picks up a renewed certificate, and keeps the old one while the files do not match', async () => {
    const folder = await mkdtemp(join(tmpdir(), 'postern-tls-'));
    const tls = { certFile: join(folder, 'cert.pem'), keyFile: join(folder, 'key.pem') };
    await expect(startListener({ tls })).rejects.toThrow(`${tls.certFile} and key ${tls.keyFile} cannot be used`);

    const [old, renewed] = await Promise.all(['old.test', 'new.test'].map(selfSignedCertificate));
    await Promise.all([writeFile(tls.certFile, old.cert), writeFile(tls.keyFile, old.key)]);
    const { greet, warnings } = await startListener({ tls, limits: { certificateCheckMs: 20 } });
    const served = async () => {
      const client = await greet();
      const { subject } = await client.startTls();
      await client.say('QUIT');
      return subject.CN;
    };
    await writeFile(tls.certFile, renewed.cert);
    await until(() => warnings.length > 0);
    expect(await served()).toBe('old.test');
    await writeFile(tls.keyFile, renewed.key);
    await until(async () => (await served()) === 'new.test');
    await rm(folder, { recursive: true });
  });

  it.each(['not a handshake\r\n', '\x16\x03\x01'])(
    'frees the connection slot of a client that sends %j for one',
    async (bytes) => {
      const { greet, connect } = await startListener({
        maxConnections: 1,
        limits: { idleMs: 1000, giveWayMs: Infinity },
      });
      const client = await greet();
      await client.say('STARTTLS');
      client.socket.write(bytes);
      expect(await client.reply()).toBe('closed');
      await until(async () => (await connect().codes(1)) === '220');
    },
  );
});

describe('the PROXY protocol', () => {
  it.each([
    ['v1', from('203.0.113.7'), '203.0.113.7'],
    ['v1 over IPv6', from('2001:DB8:0::7'), '2001:db8::7'],
    ['v1 from a dual-stack balancer', from('::ffff:203.0.113.7'), '203.0.113.7'],
    ['v1 with no client', 'PROXY UNKNOWN\r\n', '127.0.0.1'],
    ['v2 with an extension', binary('21 11 0010 cb007107 c0000201 9c40 0019 04 0001 00'), '203.0.113.7'],
    ['v2 over IPv6', binary(`21 21 0024 ${'20010db8000000000000000000000007'.repeat(2)} 9c40 0019`), '2001:db8::7'],
    ['a v2 health check', binary('20 00 0000'), '127.0.0.1'],
  ])('reads the client from %s, sent a byte at a time or with what follows', async (_, header, ip) => {
    const { connect, received } = await startListener({ proxies });
    const slow = connect();
    for (const byte of Buffer.from(header)) {
      await new Promise((resolve) => slow.socket.write(Buffer.of(byte), () => setImmediate(resolve)));
    }
    slow.socket.write('HELO a.test\r\n');
    for (const client of [slow, connect(Buffer.concat([Buffer.from(header), Buffer.from('HELO a.test\r\n')]))]) {
      expect(await client.codes(2)).toBe('220 250');
      await client.send('hello');
    }
    expect(received).toMatchObject([{ ip }, { ip }]);
  });

  it('is not believed from anyone but a listed balancer', async () => {
    const { connect, received } = await startListener({ proxies: ['127.0.0.2'] });
    const client = connect(`${from('203.0.113.7')}HELO a.test\r\n`);
    expect(await client.codes(3)).toBe('220 500 250');
    await client.send('hello');
    expect(received).toMatchObject([{ ip: '127.0.0.1' }]);
  });

  it.each(['', 'EHLO a.test\r\n', from('nonsense'), `PROXY ${'x'.repeat(200)}`, binary('21 11 0002 0000')])(
    'drops a balancer that sends no good header, and tells the operator (%#)',
    async (bytes) => {
      const { connect, warnings } = await startListener({ proxies, limits: { proxyHeaderMs: 200 } });
      expect(await connect(bytes).reply()).toBe('closed');
      expect(warnings).toEqual([expect.stringMatching(/balancer at 127.0.0.1: .*PROXY header/)]);
    },
  );
});

describe('caps', () => {
  it('turns away connections past the total, until one leaves', async () => {
    const { greet, connect } = await startListener({
      maxConnections: 3,
      limits: { connectionsPerClient: 1, giveWayMs: Infinity },
    });
    const [first] = [await greet(), await greet(), await greet()];
    expect(await connect().codes(2)).toBe('421 closed');
    await first.startTls();
    first.socket.destroy();
    await until(async () => (await connect().codes(1)) === '220');
  });

  it.each(['NOOP', 'RSET', 'MAIL FROM:<>'])(
    'ends the longest idle connection of a full port, despite %s',
    async (command) => {
      const { greet } = await startListener({ maxConnections: 3, limits: { giveWayMs: 0 } });
      const [active, idle, newer] = [await greet(), await greet(), await greet()];
      for (const client of [idle, newer, active]) await client.say('MAIL FROM:<>');
      await idle.say('RSET');
      expect(await idle.say(command)).toMatch(/^250 /);
      expect(await (await greet()).send('hello')).toMatch(/^250 /);
      expect(await idle.codes(2)).toBe('421 closed');
      for (const client of [active, newer]) expect(await client.say('NOOP')).toMatch(/^250 /);
    },
  );

  it('ends no connection that is sending a message, and none for a client that is over its own share', async () => {
    const limits = { giveWayMs: 0, connectionsPerClient: 1 };
    const { greet, connect } = await startListener({ proxies, maxConnections: 1, limits });
    const first = await greet(from('203.0.113.7'));
    expect(await connect(from('203.0.113.7')).reply()).toMatch(/^421 .*from your address/);
    await first.beginMessage();
    expect(await connect(from('203.0.113.8')).codes(1)).toBe('421');
    expect(await first.say('hello\r\n.')).toMatch(/^250 /);
    await greet(from('203.0.113.8'));
    expect(await first.codes(2)).toBe('421 closed');
  });

  it.each([
    ['203.0.113.7', '203.0.113.7', '203.0.113.8'],
    ['2001:db8::1', '2001:db8::2', '2001:db8:0:1::1'],
  ])('turns away %s past its share, and not its neighbour', async (ip, same, neighbour) => {
    const { greet, connect } = await startListener({ proxies, limits: { connectionsPerClient: 1 } });
    const first = await greet(from(ip));
    expect(await connect(from(same)).reply()).toMatch(/^421 .*from your address/);
    await greet(from(neighbour));
    await first.say('QUIT');
    await until(async () => (await connect(from(same)).codes(1)) === '220');
  });

  it('hangs up on a silent client', async () => {
    const { connect } = await startListener({ limits: { idleMs: 100 } });
    expect(await connect().codes(3)).toBe('220 421 closed');
  });

  // It is sent in one piece, so that a pause of the machine between two commands is not taken for silence.
  const ENVELOPE = 'EHLO mx.sender.test\r\nMAIL FROM:<ada@sender.test>\r\nRCPT TO:<support@example.test>\r\nDATA\r\n';

  it('hangs up on a client that falls silent in a message', async () => {
    const { connect, received } = await startListener({ limits: { idleMs: 1000 } });
    expect(await connect(ENVELOPE).codes(7)).toBe('220 250 250 250 354 421 closed');
    expect(received).toEqual([]);
  });

  it('does not take a client for silent while Postern is the one that reads no further', async () => {
    const accept = async ({ content }) => `${await sleep(2500).then(async () => (await buffer(content)).length)}`;
    const conversation = Buffer.from(`${ENVELOPE}${'x'.repeat(20e6)}\r\n.\r\n`);
    const client = (await startListener({ limits: { idleMs: 1000 } }, { accept })).connect(conversation);
    expect(await client.codes(5)).toBe('220 250 250 250 354');
    expect(await client.reply()).toMatch(/^250 .*Queued as 20000002$/);
  });

  it('hangs up on a client that drips a message for ever', async () => {
    const { greet, received } = await startListener({ limits: { messageMs: 1000 } });
    const client = await greet();
    await client.beginMessage();
    const timer = setInterval(() => client.socket.write('x'), 10);
    expect(await client.codes(2).finally(() => clearInterval(timer))).toBe('421 closed');
    expect(received).toEqual([]);
  });

  it('hangs up on a command that never ends', async () => {
    const { connect } = await startListener();
    expect(await connect('x'.repeat(5000)).codes(3)).toBe('220 421 closed');
  });

  it('hangs up on endless commands, but not on endless mail', async () => {
    const client = await (await startListener()).greet();
    for (let i = 0; i < 100; i++) expect(await client.send('hello')).toMatch(/^250 /);
    client.socket.write('NOOP\r\n'.repeat(200));
    expect(await client.codes(122)).toBe(`${'250 '.repeat(120)}421 closed`);
  });
});

describe('starting and stopping', () => {
  it('rejects with the system error when the port is taken', async () => {
    const { port } = (await startListener()).listener;
    await expect(startListener({ port })).rejects.toMatchObject({ code: 'EADDRINUSE', port });
  });

  it('answers 421 to idle clients, and answers messages in progress first', async () => {
    const { listener, greet, received } = await startListener();
    const [idle, begun, sending] = [await greet(), await greet(), await greet()];
    await begun.say('MAIL FROM:<>');
    await sending.beginMessage();
    const closing = listener.close();
    expect(await idle.codes(2)).toBe('421 closed');
    begun.socket.write('RCPT TO:<a@example.test>\r\nDATA\r\n.\r\n');
    sending.socket.write('late\r\n.\r\nMAIL FROM:<>\r\n');
    expect([await begun.codes(5), await sending.codes(3)]).toEqual(['250 354 250 421 closed', '250 421 closed']);
    await closing;
    expect(received).toHaveLength(2);
  });

  it('waits only so long for a message, a handler or a handshake that does not finish', async () => {
    const accept = ({ content }) => buffer(content).then(() => new Promise(() => undefined));
    const { listener, greet } = await startListener({ limits: { graceMs: 50 } }, { accept });
    const [sending, waiting, shaking] = [await greet(), await greet(), await greet()];
    await Promise.all([sending.beginMessage(), waiting.beginMessage(), shaking.say('STARTTLS')]);
    shaking.socket.write('\x16\x03\x01');
    await new Promise((resolve) => waiting.socket.write('.\r\n', resolve));
    await listener.close();
    expect([await sending.codes(2), await waiting.codes(2)]).toEqual(['421 closed', '421 closed']);
    expect(await shaking.reply()).toBe('closed');
  });
});
