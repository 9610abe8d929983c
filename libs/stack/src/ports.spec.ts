import { existsSync, readFileSync } from 'node:fs';
import { reservePort } from './ports';

test('a reserved port goes to nobody else until it is released', async () => {
  const first = await reservePort();
  const second = await reservePort(first.port);
  expect(second.port).not.toBe(first.port);
  second.release();
  first.release();
  const third = await reservePort(first.port);
  third.release();
  expect(third.port).toBe(first.port);
});

test('no chosen port is one that an outgoing connection can get', async () => {
  const file = '/proc/sys/net/ipv4/ip_local_port_range';
  const [low, high] = existsSync(file) ? readFileSync(file, 'utf8').split(/\s/).map(Number) : [49152, 65535];
  for (let count = 0; count < 20; count++) {
    const { port, release } = await reservePort();
    release();
    expect(port < low || port > high).toBe(true);
  }
});
