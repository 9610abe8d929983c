import { SERVICES } from '../../harness/service-process';
import { SERVERS } from '../../harness/servers';
import { badRecords } from './bad-records';
import { destroyAndRecover } from './destruction';
import { cutLink, LINKS, reconfigure, starvePool } from './links';
import { losePostgresThenKafka, outage } from './outages';
import { freeze, killAll, restart, scale, stopAll } from './processes';
import type { Fault } from './context';
import { fillDisk, jumpClock, loseCoordinator, loseLeader } from './surroundings';

export const FAULTS = new Map<string, Fault>([
  ...SERVICES.flatMap((service): [string, Fault][] => [
    [`kill:${service}`, restart(service, 'SIGKILL')],
    [`stop:${service}`, restart(service, 'SIGTERM')],
    [`freeze:${service}`, freeze(service)],
    [`scale:${service}`, scale([service])],
  ]),
  ...SERVERS.flatMap((id): [string, Fault][] => [
    [`kill:${id}`, outage(id, 'kill')],
    [`freeze:${id}`, outage(id, 'freeze')],
    [`fill:${id}`, fillDisk(id)],
  ]),
  ...LINKS.map(([service, id]): [string, Fault] => [`cut:${service}-${id}`, cutLink(service, id)]),
  ['starve:router', starvePool('router')],
  ['starve:dispatcher', starvePool('dispatcher')],
  ['reconfigure', reconfigure],
  ['kill:postgres-then-kafka', losePostgresThenKafka],
  ['destroy:postgres-and-kafka', destroyAndRecover],
  ['kill:all', killAll],
  ['stop:all', stopAll],
  ['scale:all', scale(SERVICES)],
  ['garbage', badRecords],
  ['clock', jumpClock],
  ['lose:leader', loseLeader],
  ['lose:coordinator', loseCoordinator],
]);

/** Filling a disk needs root, and losing a broker needs three. */
export const USUAL = [...FAULTS.keys()].filter((name) => !/^(fill|lose):/.test(name));

const NEEDS_ONE_BROKER = /kafka$|^kill:all$/;

/** The fault, if any, that cannot run on the three brokers which others need. */
export const clashIn = (faults: string[]): string | undefined =>
  faults.some((name) => name.startsWith('lose:')) ? faults.find((name) => NEEDS_ONE_BROKER.test(name)) : undefined;

/** A word is a fault's whole name, the part before its colon, or `all`. */
export function faultsNamed(words: string[]): string[] {
  return words.flatMap((word) => {
    const names = [...FAULTS.keys()].filter((name) => [name, name.split(':')[0], 'all'].includes(word));
    if (names.length === 0) throw new Error(`No fault is called ${word}. There are: ${[...FAULTS.keys()].join(', ')}`);
    return names;
  });
}
