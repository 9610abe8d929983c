import { Readable } from 'node:stream';
import { countTurns } from '../../../../test/turns';
import { SourceIntake } from './source-intake';

test("large requests, which anyone can send to a source, are parsed in their tenant's turns", async () => {
  const turns = countTurns();
  const refusedIn: Record<string, number[]> = { busy: [], quiet: [] };
  const catalog = { find: async (look) => look(), sources: { get: (id) => ({ id, tenant_id: id, provider: 'ses' }) } };
  const vault = { require: () => ({ openSource: () => ({ topic_arn: 'arn:aws:sns:xx-test-1:123456789012:mail' }) }) };
  const history = { add: ({ source_id }) => refusedIn[source_id].push(turns.count) };
  const intake = new SourceIntake(catalog, vault, {}, {}, {}, {}, {}, history);
  const send = (id) => {
    const request = Object.assign(Readable.from([Buffer.from(`"${'x'.repeat(200_000)}"`)]), { headers: {} });
    return expect(intake.receive(id, request)).rejects.toThrow('not a signed SNS message');
  };

  await Promise.all(['busy', 'busy', 'busy', 'busy', 'quiet'].map(send)).finally(turns.stop);
  // The first counts as a quiet tenant's, so it may share a turn with the second.
  expect(new Set(refusedIn.busy.slice(1)).size).toBe(3);
  expect(refusedIn.quiet[0]).toBeLessThan(refusedIn.busy[3]);

  const tooLarge = Object.assign(Readable.from([Buffer.alloc(2 ** 20 + 1)]), { headers: {} });
  await expect(intake.receive('busy', tooLarge)).rejects.toMatchObject({ kind: 'too_large' });
});
