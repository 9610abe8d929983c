import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runChaos } from '../tools/chaos/run';
import { Deployment } from '../tools/chaos/system/deployment';

const home = mkdtempSync(join(tmpdir(), 'postern-'));
afterAll(() => rmSync(home, { recursive: true, force: true }));

test('nothing acknowledged is lost when processes are killed or a link is cut, and scaling repeats nothing', async () => {
  const faults = ['kill:dispatcher', 'kill:kafka', 'scale:dispatcher', 'garbage', 'cut:router-postgres'];
  // How soon services recover depends on the machine, so `npm run chaos` holds them to 30 seconds and this does not.
  const plan = { seed: 1, faults, rate: 50, outage: 2, recovery: 120 };
  const { messages, violations, closedConnections } = await runChaos(new Deployment(home), plan, () => undefined);

  expect(violations).toEqual([]);
  expect(closedConnections).toBeGreaterThan(0);
  const kinds = new Set(messages.filter(({ id }) => id).map(({ behaviour }) => behaviour.name));
  expect([...kinds]).toEqual(
    expect.arrayContaining(['mail', 'ordered', 'failing', 'stalling', 'recovering', 'changing', 'flood']),
  );
}, 600_000);
