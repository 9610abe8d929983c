import { readDate } from './date';

test.each([
  'Mon, 04 Jan 2027 09:14:00 +0000',
  'Mon, 4 Jan 2027 10:14:00 +0100 (CET)',
  '(sent) Mon (day), 4 Jan (month) 2027 05:44 -0330',
  '4 Jan 27 04:14:00 EST',
  'Monday, 04-January-2027 09:14:00 GMT',
  'Mon, 04 Jan 2027 18:14:00 GMT+09:00',
  'Mon, 04 Jan 2027 09:14:00',
  'Monday, January 4, 2027 9:14 PM +1200',
  'Mon Jan  4 09:14:00 2027',
  'Mon Jan  4 01:14:00 PST 2027',
  '2027-01-04T11:14:00.123+02:00',
])('reads %s', (value) => expect(readDate(value)).toBe('2027-01-04T09:14:00Z'));

test.each([
  '',
  'yesterday',
  'item 1',
  '31 Feb 2027 09:14:00 +0000',
  '4 Foo 2027 09:14:00 +0000',
  '4 Jan 2027 25:14:00 +0000',
  '4 Jan 2027 09:75:00 +0000',
  '4 Jan 99999 09:14:00 +0000',
  '1 Jan 0001 00:00:00 +0000',
])('finds no time in "%s"', (value) => expect(readDate(value)).toBeUndefined());
