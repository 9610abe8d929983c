import { traceOf } from './trace';

const IDS = '0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331';

test.each([
  [`00-${IDS}-01`, 'a=1,b=2', { traceparent: `00-${IDS}-01`, tracestate: 'a=1,b=2' }],
  [Buffer.from(` 00-${IDS}-00 `), Buffer.from(''), { traceparent: `00-${IDS}-00` }],
  [`01-${IDS}-01-later`, null, { traceparent: `00-${IDS}-01` }],
  [`00-${IDS}-01`, 'a=1\r\nHost: other', { traceparent: `00-${IDS}-01` }],
  [`00-${IDS}-01`, `a=${'1'.repeat(511)}`, { traceparent: `00-${IDS}-01` }],
])('reads %s with what is valid of its state', (traceparent, tracestate, trace) => {
  expect(traceOf(traceparent, tracestate)).toStrictEqual(trace);
});

test.each([
  '',
  'none',
  `ff-${IDS}-01`,
  `00-${IDS}-01-more`,
  `00-${IDS}-01\r\nHost: other`,
  `00-${IDS.toUpperCase()}-01`,
  `00-${'0'.repeat(32)}-b7ad6b7169203331-01`,
  `00-${IDS.slice(0, 33)}${'0'.repeat(16)}-01`,
])('ignores %j, and its state with it', (traceparent) => {
  expect(traceOf(traceparent, 'a=1')).toBeUndefined();
});
