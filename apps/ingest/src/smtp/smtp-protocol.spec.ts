import { once } from 'node:events';
import { Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import tls from 'node:tls';
import { Refusal, Unavailable } from '@postern/domain';
import { startListener, until } from '../../../../test/smtp/conversation';

describe('a conversation', () => {
  it('offers what port 25 needs, and no way to log in or pose as another', async () => {
    const client = await (await startListener()).greet();
    expect((await client.say('EHLO a.test')).split('\r\n').map((line) => line.slice(4))).toEqual(
      'mx.example.test,PIPELINING,8BITMIME,SMTPUTF8,ENHANCEDSTATUSCODES,STARTTLS,SIZE 52428800'.split(','),
    );
    client.socket.write('AUTH PLAIN AGEAYg==\r\nXCLIENT ADDR=192.0.2.1\r\nXFORWARD ADDR=192.0.2.1\r\nWIZ x\r\n');
    expect(await client.codes(4)).toBe('500 500 500 500');
  });

  it('hands over the envelope and the exact bytes, and names the id', async () => {
    const { greet, received } = await startListener();
    const client = await greet();
    await client.beginMessage();
    const long = 'x'.repeat(200_000);
    client.socket.write(`..first\r\nbare\nlf\rcr\0\xff\r\n..\r\n${long}\r\n.\r\n`, 'latin1');
    expect(await client.reply()).toBe('250 2.6.0 Queued as id1');
    const envelope = { from: 'ada@sender.test', to: ['support@example.test'], ip: '127.0.0.1', helo: 'mx.sender.test' };
    expect(received).toEqual([{ ...envelope, content: `.first\r\nbare\nlf\rcr\0\xff\r\n.\r\n${long}\r\n` }]);
  });

  it('answers an envelope that came in one piece with one write', async () => {
    const client = await (await startListener()).greet();
    const writes = jest.spyOn(Socket.prototype, '_writev');
    await client.beginMessage();
    expect(writes.mock.calls.map(([replies]) => replies.length)).toEqual([3]);
    writes.mockRestore();
  });

  it('answers an envelope in plain text before the handshake that was asked for with it', async () => {
    const client = await (await startListener()).greet();
    expect(await client.say('MAIL FROM:<>\r\nSTARTTLS')).toMatch(/^250 /);
    expect(await client.reply()).toMatch(/^220 /);
    await once(tls.connect({ socket: client.socket, rejectUnauthorized: false }), 'secureConnect');
  });

  it('answers all of a script that was sent at once by a client that then stopped sending', async () => {
    const { connect, received } = await startListener();
    const client = connect();
    const message = (body) => `MAIL FROM:<>\r\nRCPT TO:<Postmaster>\r\nDATA\r\n${body}.\r\n`;
    client.socket.end(`HELO Ada's laptop\r\n${message('one\r\n')}${message('')}`);
    expect(await client.codes(11)).toBe('220 250 250 250 354 250 250 250 354 250 closed');
    expect(received).toMatchObject([{ from: undefined, to: ['postmaster'], content: 'one\r\n' }, { content: '' }]);
  });

  it.each(['\n.\n', '\n.\r\n', '\r\n.\n', '\r.\r', '\r.\r\n', '\r\n.\r', '\r\n\0.\r\n', '\r\n.\0\r\n', '\r\n. \r\n'])(
    'lets no second message be smuggled behind %j',
    async (falseEnd) => {
      const { greet, received } = await startListener();
      const client = await greet();
      const smuggled = 'MAIL FROM:<boss@bank.test>\r\nRCPT TO:<support@example.test>\r\nDATA\r\npay';
      expect(await client.send(`hello${falseEnd}${smuggled}`)).toMatch(/^250 /);
      expect(await client.say('QUIT')).toMatch(/^221 /);
      expect(received).toMatchObject([{ content: expect.stringContaining(smuggled) }]);
    },
  );

  it('takes odd addresses with their parameters', async () => {
    const { greet, received } = await startListener();
    const client = await greet();
    client.socket.write('mail  from: <"Ada > L"@Sender.test> SIZE=10 BODY=8BITMIME SMTPUTF8 AUTH=<>\r\n');
    client.socket.write('RCPT TO:<用户@例子.test> NOTIFY=NEVER\r\nRCPT TO: a..b.@xn--bcher-kva.test\r\n');
    client.socket.write('RCPT TO:<>\r\nRCPT TO:<root>\r\nDATA\r\n.\r\n');
    expect(await client.codes(7)).toBe('250 250 250 501 501 354 250');
    expect(received).toMatchObject([
      { from: '"Ada > L"@Sender.test', to: ['用户@例子.test', 'a..b.@xn--bcher-kva.test'] },
    ]);
  });

  it('says 452 past 1,000 recipients, and takes the message for the others', async () => {
    const { greet, received } = await startListener();
    const client = await greet();
    const recipients = Array.from({ length: 1001 }, (_, i) => `RCPT TO:<u${i}@example.test>\r\n`).join('');
    client.socket.write(`MAIL FROM:<>\r\n${recipients}DATA\r\n.\r\n`);
    expect(await client.codes(1004)).toBe(`${'250 '.repeat(1001)}452 354 250`);
    expect(received[0].to).toHaveLength(1000);
  });
});

describe("the handler's answers", () => {
  const failures = [
    [new Refusal('invalid', 'No route\r\n250 ok \x1b[2J\u0085'), '550 5.1.1 No route??250 ok ?[2J?', /^554 .*No route/],
    [new Refusal('too_large', 'Too big'), '550 5.1.1 Too big', /^552 5.3.4 Too big/],
    [new Unavailable('Kafka at broker.internal'), '451 4.3.0 Mail cannot be taken just now, try again later', /^451 /],
  ];

  it.each(failures)('become replies to RCPT: %p', async (error, reply) => {
    const { greet, warnings } = await startListener({}, { checkRecipient: () => Promise.reject(error) });
    const client = await greet();
    await client.say('MAIL FROM:<>');
    expect(await client.say('RCPT TO:<a@example.test>')).toBe(reply);
    expect(await client.say('DATA')).toMatch(/^503 /);
    expect(warnings).toEqual(error instanceof Refusal ? [] : [expect.stringContaining('broker.internal')]);
  });

  it.each(failures)('wait for the end of a message that it stopped reading: %p', async (error, _, reply) => {
    const accept = async ({ content }) => {
      await once(content, 'readable');
      throw error;
    };
    const client = await (await startListener({}, { accept })).greet();
    for (const lines of [1, 500_000]) expect(await client.send('QUIT\r\n'.repeat(lines))).toMatch(reply);
    expect(await client.say('NOOP')).toMatch(/^250 /);
  });
});

describe('content', () => {
  it('is taken up to the size limit, and gets 552 beyond it, when announced and when sent', async () => {
    const { greet, received, warnings } = await startListener({ limits: { messageBytes: 100_000 } });
    const client = await greet();
    expect(await client.say('MAIL FROM:<> SIZE=100001')).toMatch(/^552 5.3.4 /);
    for (const size of [100_001, 199_000]) expect(await client.send('x'.repeat(size - 2))).toMatch(/^552 5.3.4 /);
    expect(await client.send('x'.repeat(99_998))).toMatch(/^250 /);
    expect(received).toHaveLength(1);
    expect(warnings).toEqual([]);
  });

  it('is cut off with 552 when it never ends', async () => {
    const client = await (await startListener({ limits: { messageBytes: 1000 } })).greet();
    await client.beginMessage();
    client.socket.write('x'.repeat(3000));
    expect(await client.codes(2)).toBe('552 closed');
  });

  it.each(['end', 'resetAndDestroy'])('errors when the client leaves half way, by %s', async (leave) => {
    let failure;
    const accept = ({ content }) => buffer(content).catch((error) => Promise.reject((failure = error)));
    const { greet, warnings } = await startListener({}, { accept });
    const client = await greet();
    await client.beginMessage();
    client.socket.write('half a message\r\n.', () => client.socket[leave]());
    await until(() => failure);
    expect(failure.message).toContain('before the message was received in full');
    expect(warnings).toEqual([]);
  });

  it('holds the client back while it is not read, even if every line begins with a dot', async () => {
    let stream, release;
    const accept = async ({ content }) => {
      stream = content;
      await new Promise((resolve) => (release = resolve));
      return String((await buffer(content)).length);
    };
    const { greet } = await startListener({}, { accept });
    const client = await greet();
    await client.beginMessage();
    const reply = client.say(`${`..${'x'.repeat(97)}\r\n`.repeat(40_000)}.`);
    await until(() => stream.writableNeedDrain);
    // Another client's whole visit gives the first ample turns to push more.
    const other = await greet();
    for (let i = 0; i < 50; i++) await other.say('NOOP');
    expect(stream.byteLength).toBeLessThan(1_000_000);
    release();
    expect(await reply).toBe('250 2.6.0 Queued as 4000000');
  });
});
