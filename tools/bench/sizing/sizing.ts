import { type ServiceName, SERVICES } from '../../harness/service-process';
import { measure, medianRun, scaled, warmUp } from '../measure';
import { figure, tableHead, tableRow } from '../report';
import { withRigs } from '../rig';
import { createTenants } from '../tenants';
import { SERVERS } from '../usage';
import { singly } from '../workloads';
import { ASSUMPTIONS, type Costs, estimate } from './estimate';
import { type Bytes, bytesStored, STORES } from './storage';

const INPUTS = 40_000;
const RATES = [1000, 10_000, 100_000];

const PARTS = {
  ...(Object.fromEntries(SERVICES.map((name) => [name, new RegExp(`/apps/${name}/src/main`)])) as Record<
    ServiceName,
    RegExp
  >),
  kafka: SERVERS.kafka,
  postgres: SERVERS.postgres,
};

function print(costs: Costs): void {
  console.log(tableHead('Process', 'CPU µs for each event'));
  for (const part of Object.keys(PARTS) as (keyof typeof PARTS)[]) console.log(tableRow(part, costs.cpu[part]));
  console.log(tableHead('Store', 'Bytes for each event'));
  for (const store of Object.keys(STORES) as (keyof Bytes)[]) console.log(tableRow(STORES[store], costs.bytes[store]));

  console.log(tableHead('Estimate', ...RATES.map((rate) => `${figure(rate)} a second`)));
  const columns = RATES.map((rate) => new Map(Object.entries(estimate(costs, rate))));
  for (const name of columns[0]?.keys() ?? [])
    console.log(tableRow(name, ...columns.map((column) => column.get(name) ?? NaN)));
  console.log(`\nThis is an estimate, not a measurement. It assumes:\n\n- ${ASSUMPTIONS.join('\n- ')}`);
}

/** Prints what an event costs each service, and the sizes that follow. Gives the number that went missing. */
export function reportSizing(runs: number, scale: number): Promise<number> {
  // The manual has each service started with these options.
  const env = {
    NODE_OPTIONS: '--max-semi-space-size=32 --v8-pool-size=1',
    MALLOC_ARENA_MAX: '1',
    MALLOC_MMAP_THRESHOLD_: '4194304',
  };
  return withRigs([{ topology: 'services', env }], async (rig) => {
    const load = scaled(singly(await createTenants(rig), INPUTS), scale);
    await warmUp(rig, load);
    const before = await bytesStored(rig);
    const results = [];
    while (results.length < runs) results.push(await measure(rig, load, PARTS));
    const { cpu, perSecond, missing } = medianRun(load, results);
    const bytes = await bytesStored(rig);
    for (const store of Object.keys(STORES) as (keyof Bytes)[]) {
      bytes[store] = (bytes[store] - before[store]) / (runs * load.inputs);
    }
    console.log(`\nSix separate services delivered ${figure(perSecond)} events a second, with ${missing} missing.`);
    print({ cpu, bytes });
    return missing;
  });
}
