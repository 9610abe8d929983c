import { MINUTE, SECOND } from '@postern/domain';
import { sleep } from '@postern/runtime';
import { eventually, until } from '../../harness/until';
import { range } from '../tenants';
import { caughtUp, repeatFor, type Row, type Scene, withoutPostgres } from './scene';

/** About the largest event. */
const LARGE = { bytes: 1_000_000 };
const FAILURES_TO_OPEN = 50;

async function addPaused({ busy }: Scene, count: number, behaviour?: 'hanging'): Promise<void> {
  await busy.addWebhooks(count, behaviour);
  await busy.setPaused(true);
}

/** Sends forty large events, and resumes the webhooks once all are in the backlog. */
async function holdAndResume({ rig, busy, scaled }: Scene): Promise<void> {
  await busy.send(scaled(40), LARGE);
  await caughtUp(rig, 'router', 'dispatcher');
  await busy.setPaused(false);
}

/** Once paused, the webhooks keep their backlog, and take no more time. */
async function stopHanging({ rig, busy }: Scene): Promise<void> {
  await busy.setPaused(true);
  rig.receiver.hangUp();
}

/** The groups that have a webhook whose breaker is open, or else one whose breaker is closed. */
async function groupsWith({ rig, busy }: Scene, { isOpen }: { isOpen: boolean }): Promise<string[]> {
  const sql = `
    SELECT DISTINCT type FROM webhooks, unnest(event_types) AS type
    WHERE tenant_id = $1 AND type LIKE 'bench.group%' AND (unhealthy_since IS NOT NULL) = $2`;
  return (await rig.sql<{ type: string }>(sql, [busy.id, isOpen])).map(({ type }) => type);
}

/** On a slow machine a webhook's failures can be spread over more than a minute. Its group then gets as many again. */
async function openAllBreakers(scene: Scene): Promise<void> {
  const closedGroups = () => groupsWith(scene, { isOpen: false });
  const areAllOpen = async () => {
    await caughtUp(scene.rig, 'router', 'dispatcher');
    if (await eventually(async () => (await closedGroups()).length === 0, 15 * SECOND)) return true;
    for (const type of await closedGroups()) await scene.busy.send(FAILURES_TO_OPEN, { type });
    return false;
  };
  await until(areAllOpen, 10 * MINUTE, SECOND);
}

const backfill = (name: string, others: number, events: number, rate?: Row['rate']): Row => ({
  name,
  others,
  rate,
  prepare: (scene) => Promise.all(scene.others.map((tenant) => tenant.addWebhooks(1))),
  act: (scene) => Promise.all(scene.others.map((tenant) => tenant.send(scene.scaled(events)))),
});

export const EVENT_ROWS: Row[] = [
  { name: 'Nothing else', act: ({ scaled }) => sleep(scaled(5) * SECOND) },
  backfill('Two backfills of 75,000 events', 2, 75_000),
  backfill('Twenty backfills of 7,500 events', 20, 7500, 'machine'),
  backfill('A backfill of 300,000 events', 1, 300_000, 'alone'),
  {
    ...backfill('Ten backfills of 7,500 events, while the quiet tenant sends 50 KB', 10, 7500),
    quietly: (quiet) => quiet.send(1, { bytes: 50_000 }),
  },
  {
    name: 'Thirty tenants send twenty large events each',
    others: 30,
    prepare: ({ others }) => Promise.all(others.map((tenant) => tenant.addWebhooks(1))),
    act: ({ others, scaled }) => Promise.all(others.map((tenant) => tenant.send(scaled(20), LARGE))),
  },
  {
    name: 'One large event to 1,000 webhooks',
    prepare: ({ busy, scaled }) => busy.addWebhooks(scaled(1000)),
    act: ({ busy }) => busy.send(1, LARGE),
  },
  { name: 'Forty large events to 40 paused webhooks', prepare: (scene) => addPaused(scene, 40), act: holdAndResume },
  {
    name: '5,000 webhooks are added, and their breakers open and close',
    async act(scene) {
      const { rig, busy, scaled } = scene;
      // A webhook's failures must come within a minute, so each tenth has events of its own.
      for (const type of range(10).map((group) => `bench.group${group}`)) {
        await busy.addWebhooks(scaled(500), 'recovering', { retry_schedule: [], event_types: ['bench.load', type] });
        await busy.send(FAILURES_TO_OPEN, { type });
      }
      await openAllBreakers(scene);
      rig.receiver.hasRecovered = true;
      busy.answering = busy.webhookIds.length;
      await busy.send(1);
      await until(async () => (await groupsWith(scene, { isOpen: true })).length === 0, 10 * MINUTE, SECOND);
    },
  },
  {
    name: 'Postgres is down, and one keyed event comes each second',
    prepare: ({ busy }) => busy.addWebhooks(1),
    act: ({ rig, busy, scaled }) =>
      withoutPostgres(rig, () =>
        repeatFor(scaled(15) * SECOND, 1, () => Promise.all([busy.send(1, { hasKeys: true }), sleep(SECOND)])),
      ),
  },
  {
    name: 'Postgres is down, and forty tenants start to send keyed events',
    others: 40,
    prepare: ({ others }) => Promise.all(others.map((tenant) => tenant.addWebhooks(1))),
    // Each has events in most partitions, and they come together with one of the quiet tenant's.
    act: ({ rig, quiet, others }) =>
      withoutPostgres(rig, async () => {
        for (const tenant of others) await Promise.all([tenant.send(20, { hasKeys: true }), quiet.send(1), sleep(250)]);
      }),
  },
  {
    name: 'Postgres is down, and 12,000 events come for a paused webhook',
    prepare: (scene) => addPaused(scene, 1),
    async act({ rig, busy, scaled }) {
      // Fewer would not fill the dispatcher's window, so only the time is scaled.
      await withoutPostgres(rig, () => busy.send(12_000).then(() => sleep(scaled(10) * SECOND)));
      await busy.setPaused(false);
    },
  },
  {
    name: '40 hanging webhooks are resumed, with forty large events each',
    prepare: (scene) => addPaused(scene, 40, 'hanging'),
    act: (scene) => holdAndResume(scene).then(() => sleep(scene.scaled(10) * SECOND)),
    cleanUp: stopHanging,
  },
  {
    name: '2,000 webhooks hang on an event of 50 KB, while the quiet tenant sends 100 KB',
    quietly: (quiet) => quiet.send(1, { bytes: 100_000 }),
    prepare: ({ busy, scaled }) => busy.addWebhooks(scaled(2000), 'hanging', { retry_schedule: [] }),
    act: ({ busy, scaled }) => busy.send(1, { bytes: 50_000 }).then(() => sleep(scaled(8) * SECOND)),
    cleanUp: stopHanging,
  },
  {
    name: 'Large events fail at 100 webhooks, while the quiet tenant sends 50 KB',
    quietly: (quiet) => quiet.send(1, { bytes: 50_000 }),
    prepare: ({ busy }) => busy.addWebhooks(100, 'failing', { retry_schedule: [4000], circuit_breaker: false }),
    act: ({ rig, busy, scaled }) => busy.send(scaled(10), LARGE).then(() => caughtUp(rig, 'router', 'dispatcher')),
  },
  {
    name: 'Tiny retries wait among large ones',
    prepare: ({ busy }) => busy.addWebhooks(1, 'failing', { retry_schedule: [4000], circuit_breaker: false }),
    async act({ rig, busy, scaled }) {
      for (let left = scaled(300); left > 0; left--) await busy.send(1, LARGE).then(() => busy.send(6));
      await caughtUp(rig, 'router', 'dispatcher');
    },
  },
];
