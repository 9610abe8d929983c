import { checkSpf } from './sender';

const ZONE = {
  '1.2.0.192.in-addr.arpa PTR': ['out.inner.test'],
  'out.inner.test A': ['192.0.2.1'],
  'inner.test.allowed.test A': ['127.0.0.2'],
  'sender.test.senders.test A': ['127.0.0.2'],
  'test.inner.reversed.test A': ['127.0.0.2'],
  'out.inner.test.names.test A': ['127.0.0.2'],
};

test.each([
  ['include:inner.test -all', 'exists:%{d}.allowed.test', 'pass'],
  ['redirect=inner.test', 'a:out.%{D2} -all', 'pass'],
  ['include:inner.test -all', 'exists:%{dr}.reversed.test', 'pass'],
  ['include:inner.test -all', 'exists:%{d}.senders.test', 'fail'],
  ['include:inner.test -all', 'exists:%{o}.senders.test', 'pass'],
  ['include:inner.test -all', 'ptr', 'pass'],
  ['ptr -all', '', 'fail'],
  ['exists:%{p}.names.test -all', '', 'pass'],
  ['redirect=Inner.TEST', '+all', 'pass'],
  ['a:%{h} ~all', '', 'softfail'],
  ...[
    '-all ip6',
    '+all ip4:192.0.2.1/33',
    '+all a:inner',
    '+all mx/024',
    '+all include:%{x}.test',
    'exp=-all',
    'exp=a.test +all exp=b.test',
    '+all exp=%{r}.test',
    '+all note=100%',
  ].flatMap((mistaken) => [
    [mistaken, '', 'permerror'],
    ['include:inner.test +all', mistaken, 'permerror'],
  ]),
  ['note= exp=why.%{d2} +all  a/24//64 mx:x.test.//0 ip6:::1/128 exists:%{ir}.%{l1r+-}._x.test ', '', 'pass'],
])('"%s", where the inner record is "%s", gives %s', async (outer, inner, expected) => {
  const zone = { ...ZONE, 'sender.test TXT': [[`v=spf1 ${outer}`]], 'inner.test TXT': [['v=spf1 ', inner]] };
  const resolver = async (name, type) =>
    zone[`${name.toLowerCase()} ${type}`] ?? Promise.reject(Object.assign(new Error(name), { code: 'ENOTFOUND' }));
  const message = { raw: Buffer.alloc(0), from: 'ada@sender.test', to: [], ip: '192.0.2.1', helo: 'LAPTOP' };
  expect((await checkSpf(message, resolver)).result).toBe(expected);
});
