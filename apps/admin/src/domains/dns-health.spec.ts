import { Unavailable } from '@postern/domain';
import { DnsServer } from '../../../../test/mail/dns-server';
import { dnsHealthSchema, DomainDns, proofRecord } from './dns-health';

let server, dns;
beforeEach(async () => {
  server = (await DnsServer.start()).add('mx.postern.test', 'A', '192.0.2.25');
  dns = new DomainDns({ servers: [server.address], mailHost: 'MX.postern.test.', deadlineMs: 1000 });
});
afterEach(() => server.close());

const statuses = (health) => Object.values(health).map(({ status }) => status);

describe('the proof', () => {
  it('holds from the moment the record is there, for that token and domain only', async () => {
    const { name, value } = proofRecord('example.test', 'abc');
    server.add(name, 'TXT', proofRecord('example.test', 'abcd').value);
    expect(await dns.hasProof('example.test', 'abc')).toBe(false);
    server.add('_postern.example.test', 'TXT', value);
    expect(await dns.hasProof('example.test', 'abc')).toBe(true);
    expect(await dns.hasProof('in.example.test', 'abc')).toBe(false);
  });

  it('holds when it was pasted with its quotes', async () => {
    const { name, value } = proofRecord('xn--bcher-kva.test', 'abc');
    server.add(name, 'TXT', `"${value}" `);
    expect(await dns.hasProof('xn--bcher-kva.test', 'abc')).toBe(true);
  });
});

describe('health', () => {
  it('gives records that, once added, make a bare domain well', async () => {
    const before = dnsHealthSchema.parse(await dns.health('example.test'));
    expect(statuses(before)).toEqual(['missing', 'missing', 'unchecked', 'missing']);
    for (const { record } of Object.values(before)) server.add(record.name, record.type, record.value);
    const after = await dns.health('example.test');
    expect(statuses(after)).toEqual(['ok', 'ok', 'unchecked', 'ok']);
    expect(after.mx.found).toEqual(['10 mx.postern.test']);
  });

  it.each([
    [['vanity.test'], 'ok', 'comes to Postern'],
    [['Mx.Postern.Test'], 'ok', 'comes to Postern'],
    [['mx.other.test'], 'wrong', 'goes to mx.other.test'],
    [['mx.postern.test', 'mx.other.test'], 'warning', 'goes to mx.other.test instead'],
    [['.'], 'wrong', 'null MX'],
  ])('judges the MX records %j as %s', async (exchanges, status, detail) => {
    server.add('vanity.test', 'A', '192.0.2.25').add('mx.other.test', 'A', '192.0.2.99');
    for (const exchange of exchanges) server.add('example.test', 'MX', exchange);
    expect((await dns.health('example.test')).mx).toMatchObject({ status, detail: expect.stringContaining(detail) });
  });

  it("warns when Postern's own name has no address", async () => {
    server.add('example.test', 'MX', 'gone.test');
    const { mx } = await new DomainDns({ servers: [server.address], mailHost: 'gone.test' }).health('example.test');
    expect(mx).toMatchObject({ status: 'warning', detail: expect.stringContaining('gone.test has no address') });
  });

  it.each([
    ['spf', 'in.example.test', ['site-verification=1', 'V=SPF1 include:esp.test -all'], 'ok'],
    ['spf', 'in.example.test', ['v=spf10'], 'missing'],
    ['spf', 'in.example.test', ['v=spf1 mx all'], 'warning'],
    ['spf', 'in.example.test', ['v=spf1 mx ~all', 'v=spf1 -all'], 'wrong'],
    ['dkim', 's1._domainkey.in.example.test', [`v=DKIM1; k=rsa; p=${'A'.repeat(392)}`], 'ok'],
    ['dkim', 's1._domainkey.in.example.test', ['v=DKIM1; p='], 'warning'],
    ['dkim', 's2._domainkey.in.example.test', ['v=DKIM1; p=AAAA'], 'missing'],
    ['dmarc', '_dmarc.in.example.test', ['v=DMARC1; p = Reject;'], 'ok'],
    ['dmarc', '_dmarc.in.example.test', ['v=DMARC1; p=block'], 'wrong'],
    ['dmarc', '_dmarc.in.example.test', ['v=DMARC1; p=none', 'v=DMARC1; p=reject'], 'wrong'],
  ])('judges %s at %s (%#)', async (kind, name, values, status) => {
    for (const value of values) server.add(name, 'TXT', value);
    const check = (await dns.health('in.example.test', 's1'))[kind];
    expect(check.status).toBe(status);
    if (status === 'ok') expect(check.record.value).toBe(values.at(-1));
  });

  it("applies a parent's DMARC policy for subdomains", async () => {
    server.add('_dmarc.example.test', 'TXT', 'v=DMARC1; p=none; sp=reject');
    expect((await dns.health('a.b.example.test')).dmarc.detail).toContain('"reject", set at _dmarc.example.test');
  });
});

it.each(['silence', 'servfail'])('does not take %s from DNS for a missing record', async (fault) => {
  server.break('example.test', fault);
  const [health] = await Promise.all([
    dns.health('example.test', 's1'),
    expect(dns.hasProof('example.test', 'abc')).rejects.toThrow(Unavailable),
  ]);
  expect(statuses(health)).toEqual(Array(4).fill('dns_error'));
});
