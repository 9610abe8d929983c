import { once } from 'node:events';
import { createServer } from 'node:http';
import { Client } from '../client/client';
import { Outbox } from './outbox';

const ROW = { id: '1', tenant: '', fields: '{"event_type":"invoice.paid"}', data: '{}', bytes: 2 };

test.each([
  ['', false],
  ['{"ok":true}', false],
  ['{"event_ids":["evt_1"]}', true],
])('a row is deleted only if the answer has its event id: %j', async (answer, isDeleted) => {
  const server = createServer((_, response) => response.setHeader('content-type', 'application/json').end(answer));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const statements: string[] = [];
  const query = (text) => (statements.push(text), Promise.resolve({ rows: [ROW], rowCount: 1 }));
  const connection = { query, on: jest.fn(), off: jest.fn(), release: jest.fn() };
  const outbox = new Outbox({ query, connect: () => Promise.resolve(connection) });
  const client = new Client({ url: `http://127.0.0.1:${server.address().port}` });

  let relay;
  const outcome = await new Promise((end) => (relay = outbox.relay(client, { onPublished: end, onError: end })));
  await relay.stop();
  server.close().closeAllConnections();
  expect(statements.some((text) => text.startsWith('DELETE'))).toBe(isDeleted);
  expect(String(outcome)).toMatch(isDeleted ? /^1$/ : /Check that the URL/);
});
