import { Readable } from 'node:stream';
import { countTurns } from '../../../../test/turns';
import { EmailIntake } from './email-intake';

test("long lists of recipients in a header are read in their tenant's turns, and a short one at once", async () => {
  const turns = countTurns();
  const readIn: Record<string, Set<number>> = { busy: new Set(), quiet: new Set() };
  const recipients = { tenantOf: async (_, tenantId) => void readIn[tenantId].add(turns.count) };
  const intake = new EmailIntake(recipients, {}, { newNonce: () => 'nonce' }, {}, {});
  const send = (tenantId, count) => {
    const to = Array.from({ length: count }, (_, index) => `person${index}@example.test`).join(', ');
    const content = Readable.from([Buffer.from(`To: ${to}\r\n\r\nHello`)]);
    return expect(intake.accept({ content, tenantId })).rejects.toThrow('no route covers');
  };

  await Promise.all([...Array.from({ length: 5 }, () => send('busy', 900)), send('quiet', 2)]).finally(turns.stop);
  // The first counts as a quiet tenant's, so it may share a turn with the second.
  expect(readIn.busy.size).toBeGreaterThanOrEqual(4);
  expect(Math.max(...readIn.quiet)).toBeLessThanOrEqual(Math.min(...readIn.busy));
});
