import { once } from 'node:events';
import http from 'node:http';
import { connect } from 'node:net';
import { OpenConnections } from './open-connections';
import { answerWhileStarting } from './starting';

test('while a service starts, a full port gives way to a health check', async () => {
  const createServer = jest.spyOn(http, 'createServer');
  const release = await answerWhileStarting('127.0.0.1', 0, 15, new OpenConnections(2));
  const server = createServer.mock.results[0].value;
  const { port } = server.address();
  const accepted = [];
  while (accepted.length < 2) {
    connect(port, '127.0.0.1').on('error', () => undefined);
    accepted.push(...(await once(server, 'connection')));
  }
  expect((await fetch(`http://127.0.0.1:${port}/healthz`)).status).toBe(200);
  expect(accepted.map(({ destroyed }) => destroyed)).toEqual([true, false]);
  await release();
});
