import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Unavailable } from '@postern/domain';
import { openEgress, receiver } from '../../../test/egress/receivers';
import { DnsServer } from '../../../test/mail/dns-server';
import { HostResolver } from './host-resolver';

let server, resolver, folder;
beforeEach(async () => {
  server = await DnsServer.start();
  folder = await mkdtemp(join(tmpdir(), 'postern-hosts-'));
  const hostsFile = join(folder, 'hosts');
  await writeFile(hostsFile, '# 127.0.0.9 billing\n127.0.0.1\tbox Billing # old\r\n::1 billing\n');
  resolver = new HostResolver({ servers: [server.address], hostsFile });
});
afterEach(async () => {
  resolver.close();
  await Promise.all([server.close(), rm(folder, { recursive: true })]);
});

it('answers from the hosts file without asking DNS', async () => {
  expect(await resolver.lookup('billing')).toEqual(['127.0.0.1', '::1']);
  expect(await resolver.lookup('nothing.invalid')).toEqual([]);
  expect(server.questions).toEqual([]);
});

it('gives both families, or the only one, and asks once for many callers', async () => {
  server.add('both.test', 'A', '127.0.0.1').add('both.test', 'A', '127.0.0.2').add('both.test', 'AAAA', '::1');
  server.add('six.test', 'AAAA', '::1');
  await Promise.all([resolver.lookup('both.test'), resolver.lookup('both.test')]);
  expect(await resolver.lookup('both.test')).toEqual(['127.0.0.1', '::1', '127.0.0.2']);
  expect(server.questions.filter((question) => question.endsWith('both.test'))).toHaveLength(2);
  expect(await resolver.lookup('six.test')).toEqual(['::1']);
});

it('finds a name as soon as it exists', async () => {
  await expect(resolver.lookup('new.test')).rejects.toMatchObject({ code: 'ENOTFOUND' });
  server.add('new.test', 'A', '127.0.0.1');
  expect(await resolver.lookup('new.test')).toEqual(['127.0.0.1']);
});

it('serves other names while many hang', async () => {
  server.break('dead.test', 'silence').add('well.test', 'A', '127.0.0.1');
  let ended = 0;
  for (let i = 0; i < 30; i++) resolver.lookup(`${i}.dead.test`).catch(() => ended++);
  const { send } = openEgress({ lookup: (host) => resolver.lookup(host) });
  expect(await send(`http://well.test:${(await receiver()).port}/`)).toMatchObject({ status: 200 });
  expect(server.questions).toContain('A 29.dead.test');
  expect(ended).toBe(0);
});

it("blames a broken zone on the endpoint, and a resolver that is not there on Postern's side", async () => {
  server.break('broken.test', 'servfail');
  const { send } = openEgress({ lookup: (host) => resolver.lookup(host) });
  expect(await send('https://broken.test/')).toMatchObject({
    failure: 'dns',
    detail: expect.stringMatching(/SERVFAIL/),
  });
  expect(await send('https://absent.test/')).toMatchObject({
    failure: 'dns',
    detail: expect.stringMatching(/no addr/),
  });

  const gone = await DnsServer.start();
  resolver = new HostResolver({ servers: [gone.address] });
  await gone.close();
  await expect(send('https://absent.test/')).rejects.toThrow(Unavailable);
});

it("blames a silent zone on the endpoint, and a silent resolver on Postern's side, whichever timeout comes first", async () => {
  server.break('dead.test', 'silence');
  const silent = (await DnsServer.start()).break('', 'silence');
  const outcomes = [server, silent].flatMap(({ address }) => {
    const { send } = openEgress({ lookup: undefined, dnsServers: [address] });
    return [2500, 60_000].map((timeoutMs) => send('https://dead.test/', { timeoutMs }).catch((error) => error));
  });
  expect(await Promise.all(outcomes).finally(() => silent.close())).toEqual([
    expect.objectContaining({ failure: 'dns', detail: expect.stringContaining('within 2.5 s') }),
    expect.objectContaining({ failure: 'dns', detail: expect.stringContaining('ETIMEOUT') }),
    expect.any(Unavailable),
    expect.any(Unavailable),
  ]);
});
