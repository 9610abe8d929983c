import { execFile } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { EMAILS } from '../../harness/client';
import { cleanEnv, ROOT, SERVICES } from '../../harness/service-process';
import type { Shown } from '../checks/projection';
import { type Backup, rewind } from '../checks/rewind';
import { expectRecovery, type Fault, type FaultContext, launch, noteCrash } from './context';

const run = promisify(execFile);

/** Postgres is backed up under load. Then its data and Kafka's are deleted, and only the backup and the bucket are left. */
export const destroyAndRecover: Fault = async (context) => {
  const { postern, usualReplicas, home } = context.deployment;
  const [database, file] = [`--dbname=${String(postern.env.POSTERN_DATABASE_URL)}`, join(home, 'backup.dump')];
  const began = Date.now();
  await run('pg_dump', ['--format=custom', `--file=${file}`, database]);

  await Promise.all(usualReplicas.map((replica) => replica.stop('SIGKILL')));
  await postern.restartServers(() => {
    // A folder itself stays, since another fault may have mounted a disk there.
    for (const folder of ['kafka', 'postgres'].map((name) => join(home, name)))
      for (const entry of readdirSync(folder)) rmSync(join(folder, entry), { recursive: true });
  });
  await run('pg_restore', ['--no-owner', database, file]);
  const { owed, since } = rewind(context.ledger, await readBackup(context));

  const env = { ...cleanEnv(), ...postern.env, ...(await postern.freePorts()), POSTERN_HOME: join(home, 'recovery') };
  await run(process.execPath, [join(ROOT, 'dist/apps/cli/src/main.js'), 'recover'], { env });
  await launch(context, usualReplicas);
  noteCrash(context, SERVICES, Math.min(began, since));
  if (owed === 0) throw new Error('Nothing in the backup was unfinished, so this tested nothing');
};

/** Admin alone is started for it, which delivers nothing. */
async function readBackup(context: FaultContext): Promise<Backup> {
  const { deployment } = context;
  const admin = deployment.postern.process('admin');
  await launch(context, [admin]);
  await expectRecovery(context, [admin]);
  const backup: Backup = { inputIds: new Set(), attempts: new Map() };
  for (const tenant of await deployment.postern.operator.list<{ id: string }>('/v1/tenants')) {
    const operator = deployment.operator(tenant.id);
    for (const path of ['/v1/events', EMAILS])
      for (const { id } of await operator.list<{ id: string }>(path)) backup.inputIds.add(id);
    for (const { event_id, attempt_count } of await operator.list<Shown>('/v1/deliveries'))
      backup.attempts.set(event_id, attempt_count);
  }
  await admin.stop();
  return backup;
}
