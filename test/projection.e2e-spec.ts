import { attemptRecord, cancelledRecord, changeOf, DAY, failedRecord, heldRecord, queuedRecord } from '@postern/domain';
import { attemptsFromJson, Database, DeliveryStore, UpgradeStore } from '@postern/database';
import { Settings } from '@postern/runtime';
import fc from 'fast-check';
import { lockHistoryOf } from '../libs/database/src/stores/history/periods';
import { usePostern } from './system/postern';

const postern = usePostern({ apps: [] });

/** Just before midnight, so that a delivery's records fall into several periods. */
const START = Date.parse('2027-01-04T23:59:58Z');

/** The log of a delivery whose attempts may each have been made twice, with different outcomes. */
function logOf(id, happenings) {
  const event_id = `evt_${'1'.repeat(32)}`;
  const base = {
    id,
    tenant_id: id,
    webhook_id: id,
    event_id,
    event_type: 'a',
    queued_at: START,
    routed_order: START * 1000,
  };
  return [
    changeOf(queuedRecord(base), base),
    ...happenings.map(({ kind, attempt, answer, isLate }, index) => {
      // Work that is done again after a crash may give the delivery another time.
      const made = isLate ? { ...base, queued_at: START + DAY, routed_order: undefined } : base;
      const [delivery, at] = [{ ...made, attempt }, made.queued_at + (index + 1) * 1000];
      if (kind === 'held') return changeOf(heldRecord(delivery, 'slow', at), delivery);
      if (kind === 'failed') return changeOf(failedRecord(delivery, 'exhausted', at), delivery);
      if (kind === 'cancelled') return changeOf(cancelledRecord(delivery, 'cancelled', at), delivery);
      const step = kind === 200 ? { kind: 'succeed' } : { kind: 'retry', waitMs: 5 };
      const error = kind === 200 ? undefined : `status: ${kind}`;
      return changeOf(
        attemptRecord(delivery, { startedAt: at, durationMs: 7 * index, code: kind, error }, step),
        delivery,
        answer,
      );
    }),
  ];
}

test('neither order, repeats nor the cut into batches changes a row, and delivered wins', async () => {
  const database = new Database(new Settings(postern.env));
  await database.onModuleInit();
  const projection = new DeliveryStore(database, new UpgradeStore(database));
  let deliveries = 0;
  async function rowOf(happenings, isFixed, batchesOf) {
    const id = `dlv_${String(deliveries++).padStart(32, 'a')}`;
    const log = logOf(
      id,
      happenings.map((each) => ({ ...each, isLate: each.isLate && !isFixed })),
    );
    for (const batch of batchesOf(isFixed ? log : log.map((change) => ({ ...change, has_fixed_time: undefined }))))
      await projection.fold(batch);
    const rows = await database.query('SELECT * FROM deliveries WHERE key = key_of($1)', [id]);
    expect(rows).toHaveLength(1);
    return { ...rows[0], key: undefined };
  }
  const anonymous = (row) => JSON.stringify(row).replaceAll(row.id, '');

  const happening = fc.record({
    kind: fc.constantFrom('held', 'failed', 'cancelled', 200, 500, 503),
    attempt: fc.integer({ min: 1, max: 3 }),
    answer: fc.constantFrom(undefined, 'ok', 'Zoë \0 請'),
    isLate: fc.boolean(),
  });
  const property = fc.asyncProperty(
    fc.array(happening, { maxLength: 6 }),
    fc.array(fc.array(fc.nat()), { maxLength: 3 }),
    fc.boolean(),
    async (happenings, picks, isFixed) => {
      const inOrder = await rowOf(happenings, isFixed, (log) => [log]);
      const jumbled = await rowOf(happenings, isFixed, (log) => [
        ...picks.map((batch) => batch.map((pick) => log[pick % log.length])),
        ...log.toReversed().map((record) => [record]),
      ]);
      expect(anonymous(jumbled)).toBe(anonymous(inOrder));
      expect(inOrder.status === 'delivered').toBe(happenings.some(({ kind }) => kind === 200));
      const answersOf = (attempts) => attempts.flatMap(({ answer }) => answer ?? []).sort();
      expect(answersOf(attemptsFromJson(inOrder.attempts))).toEqual(
        answersOf(happenings.filter(({ kind }) => kind >= 200)),
      );
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 60 }).finally(() => database.onApplicationShutdown());

  // The projector counts as it writes, and a recount in SQL must come to the same.
  const stats = async (how) => {
    await postern.sql(`SELECT ${how}()`);
    return postern.sql(`
      SELECT tenant_id, span::text, at, measure, count FROM stats, unnest(measures, counts) AS tally (measure, count)
      WHERE count <> 0 ORDER BY 1, 2, 3, 4`);
  };
  const summed = await stats('sum_stats');
  expect(summed.length).toBeGreaterThan(deliveries);
  expect(await stats('recount_stats')).toEqual(summed);
});

test("a tenant's history is written while another's is locked", async () => {
  const database = new Database(new Settings(postern.env));
  await database.onModuleInit();
  const id = `dlv_${'b'.repeat(32)}`;
  const log = logOf(id, []).map((change) => ({ ...change, has_fixed_time: undefined }));
  await database
    .transaction(async (session) => {
      await lockHistoryOf([{ tenant_id: 'other' }], session);
      await new DeliveryStore(database, new UpgradeStore(database)).fold(log);
    })
    .finally(() => database.onApplicationShutdown());
  expect(await postern.sql('SELECT status FROM deliveries WHERE id = $1', [id])).toEqual([{ status: 'pending' }]);
});
