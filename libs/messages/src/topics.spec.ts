import { MAX_EVENT_BYTES } from '@postern/domain';
import { PUBLISH } from './topics';

const decode = (text: string) => PUBLISH.decode({ value: Buffer.from(text), partition: 0, offset: 0, timestamp: 0 });

test('a published record may have the largest data, with long fields around it', () => {
  const data = { a: 'x'.repeat(MAX_EVENT_BYTES - '{"a":""}'.length) };
  const keys = { ordering_key: '€'.repeat(255), idempotency_key: '€'.repeat(255) };
  const [event] = decode(JSON.stringify({ tenant_id: 'default', event_type: 'order.paid', ...keys, data }));
  expect(event.body).toHaveLength(MAX_EVENT_BYTES);
});

test('a published record that is too large is refused before it is parsed', () => {
  expect(() => decode('x'.repeat(2 * MAX_EVENT_BYTES))).toThrow('over the limit of 1 MiB');
});
