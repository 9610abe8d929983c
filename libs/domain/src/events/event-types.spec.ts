import { subscribes } from './event-types';

test.each([
  ['invoice.paid', 'invoice.paid', true],
  ['invoice.*', 'invoice.line.added', true],
  ['invoice.*', 'invoices.paid', false],
  ['invoice.*', 'invoice', false],
  ['*', 'bounced', true],
  ['*', 'inbound.received', false],
  ['webhook.*', 'webhook.unhealthy', false],
  ['delivery.exhausted', 'delivery.exhausted', true],
])('%s and %s: %s', (subscription, type, expected) => {
  expect(subscribes([subscription], type)).toBe(expected);
});
