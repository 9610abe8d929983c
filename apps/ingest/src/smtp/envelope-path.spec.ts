import { parsePath } from './envelope-path';

it.each([
  ['<>', ''],
  ['< >', ''],
  [' <Ada@Example.TEST>', 'Ada@Example.TEST'],
  ['< ada@example.test >', 'ada@example.test'],
  ['ada@example.test', 'ada@example.test'],
  ['Ada L <ada@example.test>', 'ada@example.test'],
  ['<Ada L <ada@example.test>>', 'ada@example.test'],
  ['<@a.test,@b.test:ada@example.test>', 'ada@example.test'],
  ['<ada@example.test.>', 'ada@example.test'],
  ['<.taro..y.@carrier.test>', '.taro..y.@carrier.test'],
  ['<"taro..y."@carrier.test>', 'taro..y.@carrier.test'],
  ['<"a b@c\\">"@example.test>', '"a b@c\\">"@example.test'],
  ["<SRS0=a+b/c=o'x@under_score.test>", "SRS0=a+b/c=o'x@under_score.test"],
  ['<jörg@bücher.test>', 'jörg@bücher.test'],
  ['<ada@[IPv6:2001:db8::1]>', 'ada@[IPv6:2001:db8::1]'],
  ['<MAILER-DAEMON>', 'MAILER-DAEMON'],
])('reads %s', (text, address) => {
  expect(parsePath(text)).toEqual({ address, parameters: '' });
  expect(parsePath(`${text} SIZE=1 AUTH=<>`)).toEqual({ address, parameters: ' SIZE=1 AUTH=<>' });
});

it.each([
  '',
  '<ada@example.test',
  '<ada@>',
  '<@example.test>',
  '<a@b@example.test>',
  '<a b@example.test>',
  '<ada@example..test>',
  '<"ada@example.test>',
  '<a\0@example.test>',
  '<"a\rb"@example.test>',
  '<a\u200B@example.test>',
  `<${'a'.repeat(600)}@example.test>`,
])('refuses %j', (text) => expect(parsePath(text)).toBeUndefined());
