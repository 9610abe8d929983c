import { parseSearchTerm } from './search-term';

const HEX = '5f0c1d9e8b7a46c3a2d1e0f9b8c7d6e5';

test.each([
  [` evt_${HEX}\n`, 'event', `evt_${HEX}`],
  [`X-MLND-Event-Id: EVT_${HEX.toUpperCase()}`, 'event', `evt_${HEX}`],
  [`"event_id": "evt_${HEX}",`, 'event', `evt_${HEX}`],
  [`dlv_${HEX}.1.500`, 'delivery', `dlv_${HEX}`],
  [HEX.toUpperCase(), 'digits', HEX],
  ['"m4t8c1v6z0b3hq",', 'id', 'm4t8c1v6z0b3hq'],
  ['m4t8c1v6z0b3hq_p2d7x5n9w1k4fs', 'id', 'm4t8c1v6z0b3hq'],
  ['X-MLND-Inbound-Email-Id: m4t8c1v6z0b3hq', 'id', 'm4t8c1v6z0b3hq'],
  ['Message-ID: <A1@sender.test>', 'message_id', '<A1@sender.test>'],
  ['"Ada L." <ada@sender.test>', 'text', 'ada@sender.test'],
  ['mailto:ada@sender.test', 'text', 'ada@sender.test'],
  ['Re: Invoice <2>', 'text', 'Re: Invoice <2>'],
])('%j is a search for the %s %s', (pasted, kind, value) => {
  expect(parseSearchTerm(pasted)).toEqual({ kind, value });
});
