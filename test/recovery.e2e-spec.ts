import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { Client as Postgres } from 'pg';
import { EMAILS } from './system/client';
import { message } from './system/message';
import { usePostern } from './system/postern';
import { jsonLines, Run } from './system/run';
import { ROOT } from './system/service-process';
import { until } from './system/until';

const postern = usePostern({ env: { POSTERN_KAFKA_PARTITIONS: '1' } });

const recover = async (env = {}) =>
  new Run([process.execPath, join(ROOT, 'dist/apps/cli/src/main.js'), 'recover', '--json'], {
    env: { ...postern.env, ...(await postern.freePorts()), POSTERN_HOME: join(postern.home, 'recovery'), ...env },
  }).ended;

const idsOf = ({ requests }) => requests.map(({ json }) => json.event_id);

test('an online backup and an empty Kafka are enough to send all that was unfinished', async () => {
  const tenant = await postern.tenant();
  const ordered = await tenant.webhook({ event_types: ['ordered'], ordered: true });
  const failing = await tenant.webhook({ event_types: ['failing'], retry_schedule: [3000] }, () => 500);
  const plain = await tenant.mailbox(undefined, { event_types: ['plain'] });
  await tenant.post(`/v1/webhooks/${ordered.id}/pause`);
  const publish = (event_type, fields = {}) => tenant.publish({}, { event_type, ...fields });

  await publish('plain');
  const [due, later] = [await publish('failing'), await publish('failing')];
  const held = await tenant.publishMany(5, () => ({ event_type: 'ordered', ordering_key: 'one' }));
  const [unprojected, lost] = [await publish('plain'), await publish('plain', { idempotency_key: 'lost' })];
  const file = { name: 'a.pdf', content: Buffer.from('%PDF kept') };
  const { id: email } = await tenant.post(`${EMAILS}?to=a@${tenant.domain}`, message({ file }));
  await Promise.all([
    tenant.deliveries('status=delivered', 4),
    tenant.deliveries('status=retrying', 2),
    tenant.deliveries('status=held', 5),
    until(async () => (await tenant.get('/v1/events')).data.length === 10),
  ]);
  const dump = execFileSync('pg_dump', ['--format=custom', postern.env.POSTERN_DATABASE_URL]);

  expect(await recover()).toMatchObject({ code: 1, stderr: expect.stringContaining('Stop every service') });
  await postern.process().stop();
  expect(await recover()).toMatchObject({ code: 1, stderr: expect.stringContaining('Kafka is not empty') });

  await postern.sql('CREATE DATABASE restored');
  const restored = {
    POSTERN_DATABASE_URL: postern.env.POSTERN_DATABASE_URL.replace(/\w+$/, 'restored'),
    POSTERN_KAFKA_PREFIX: 'empty',
  };
  execFileSync('pg_restore', ['--no-owner', `--dbname=${restored.POSTERN_DATABASE_URL}`], { input: dump });
  // Time has passed for one retry. The rest is how a backup looks that was taken while the projector was behind.
  const database = new Postgres(restored.POSTERN_DATABASE_URL);
  await database.connect();
  await database.query(`
    UPDATE delivery_rows SET next_attempt_at = now() WHERE event_id = key_of('${due}');
    DELETE FROM delivery_rows WHERE event_id IN (key_of('${unprojected}'), key_of('${lost}')) OR email_id = '${email}';
    DELETE FROM event_rows WHERE id = key_of('${lost}')`);
  await database.end();

  const { code, stdout, stderr } = await recover(restored);
  expect([code, stderr]).toEqual([0, expect.any(String)]);
  expect(jsonLines(stdout).at(-1)).toEqual({ queued: 4, held: 5, cancelled: 0, newest_input_at: expect.any(String) });

  for (const { receiver } of [failing, plain]) receiver.requests.length = 0;
  failing.receiver.handle = () => 200;
  Object.assign(postern.process().env, restored);
  await postern.process().start();
  const next = await publish('ordered', { ordering_key: 'one' });
  await publish('plain', { idempotency_key: 'lost' });
  await tenant.deliveries('status=held', 6);
  await tenant.post(`/v1/webhooks/${ordered.id}/resume`);
  await tenant.deliveries('status=delivered', 11);

  expect(idsOf(ordered.receiver)).toEqual([...held, next]);
  expect([idsOf(failing.receiver), failing.receiver.requests[0].headers['x-mlnd-attempt']]).toEqual([[due], '2']);
  expect(await tenant.deliveries('status=retrying')).toMatchObject([{ event_id: later }]);
  const { tiers } = await postern.operator.get('/v1/system');
  expect(tiers.filter(({ waiting }) => waiting > 0)).toMatchObject([{ tier: '30m', waiting: 1 }]);
  const mail = plain.receiver.requests.find(({ json }) => json.data.email).json;
  expect(idsOf(plain.receiver).sort()).toEqual([unprojected, lost, mail.event_id].sort());
  expect(await (await fetch(mail.data.email.attachments[0].download_url)).text()).toBe('%PDF kept');
}, 180_000);
