import { Outbox } from '@postern/sdk';
import { join } from 'node:path';
import { Pool } from 'pg';
import { type Command, ROOT, ServiceProcess } from '../../harness/service-process';
import { drive } from '../drive';
import { EVENT_TYPE, eventData } from '../inputs';
import { sendgridSender } from '../provider-batches';
import { inTurn } from '../senders';
import { createTenants, range } from '../tenants';
import { KB } from '../workloads';
import { expectCount, type Operation, type Subject, timeDeliveries } from './subject';

const dataOf = eventData(KB);

const RELAY: Operation = {
  name: 'The outbox relay, from its start to the last receipt',
  isLong: true,
  async run(rig, tenantId, size) {
    const database = String(rig.env.POSTERN_DATABASE_URL);
    const pool = new Pool({ connectionString: database });
    await new Outbox(pool).migrate().finally(() => pool.end());
    await rig.sql('INSERT INTO postern_outbox (event_type, data) SELECT $1, unnest($2::json[])', [
      EVENT_TYPE,
      range(size).map(dataOf),
    ]);
    const command: Command = [join(ROOT, 'bin/postern.js'), 'relay', '--database', database, '--tenant', tenantId];
    const relay = new ServiceProcess('relay', rig.env, 'relay', { command });
    return timeDeliveries(rig, size, () => relay.spawn()).finally(() => relay.stop());
  },
};

export const OUTBOX: Subject = {
  usual: 2000,
  unit: 'rows',
  fill: async (rig) => inTurn(await createTenants(rig, { count: 1 }), 0).id,
  operations: [RELAY],
};

const SENDGRID: Operation = {
  name: 'One request from SendGrid, to the last receipt',
  async run(rig, tenantId, size) {
    const open = await sendgridSender(rig, [tenantId], size);
    const { missing, perSecond } = await drive({ open, connections: 1, inputs: size, batch: size }, rig.receiver);
    expectCount('Missing deliveries', missing, 0);
    return (size * 1000) / perSecond;
  },
};

export const SOURCE: Subject = {
  usual: 100,
  unit: 'events',
  fill: async (rig) => inTurn(await createTenants(rig, { count: 1, options: { event_types: ['delivered'] } }), 0).id,
  operations: [SENDGRID],
};
