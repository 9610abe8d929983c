import type { Behaviour } from './load/behaviours';
import type { ServiceName } from '../harness/service-process';

/** One request that an endpoint got. */
export interface Receipt {
  at: number;
  eventId: string;
  attempt: number;
  answer: number | 'stall';
}

/** One event or email. Each goes to one webhook. */
export interface Message {
  n: number;
  behaviour: Behaviour;
  orderingKey?: string;
  sentAt: number;
  /** Set once it got a 250 or a 202. */
  id?: string;
  receipts: Receipt[];
  /** The change before it, to its webhook or its key, that must keep it from its endpoint. */
  blockedBy?: 'unsubscribed' | 'paused' | 'revoked';
  resumedAt?: number;
  /** The servers were destroyed, and it was too new for their backup. */
  isPastBackup?: boolean;
}

/** One request to ingest. */
export interface Submission {
  from: number;
  to: number;
  result: 'accepted' | 'refused' | 'unanswered';
}

export interface Span {
  from: number;
  to: number;
}

/** These services lost the work that they had under way. */
export interface Crash extends Span {
  services: readonly ServiceName[];
  /** How many of each service's replicas. */
  replicas: number;
}

export const CHECKS = {
  loss: 'Everything acknowledged was delivered, or used up its attempts',
  repeats: 'Repeats have the same event id, were under way at a crash, and were few',
  changes: 'A change of configuration held for all that was accepted after it',
  attempts: 'No attempt was wasted or early, order was kept, downloads worked',
  projection: 'The projection agrees with the ledger',
  recovery: 'Services came back by themselves, and /readyz told the truth',
  ingest: 'Ingest went on without Postgres, and refused quickly without Kafka',
  flat: 'Memory, sockets and timers stayed flat',
};
export type Check = keyof typeof CHECKS;

/** What was seen from outside: every acknowledgement, receipt and fault. */
export class Ledger {
  readonly messages: Message[] = [];
  readonly submissions: Submission[] = [];
  /** Each lasts until all services are ready again. */
  readonly faults: (Span & { name: string })[] = [];
  readonly crashes: Crash[] = [];
  readonly clockJumps: number[] = [];
  closedConnections = 0;
  readonly violations: { check: Check; detail: string }[] = [];

  add(behaviour: Behaviour, orderingKey?: string): Message {
    const message = { n: this.messages.length, behaviour, orderingKey, sentAt: Date.now(), receipts: [] };
    this.messages.push(message);
    return message;
  }

  violate(check: Check, detail: string): void {
    this.violations.push({ check, detail });
  }
}

export const isDelivered = ({ receipts }: Message): boolean => receipts.some(({ answer }) => answer === 204);

export const isFinished = (message: Message): boolean =>
  isDelivered(message) || message.receipts.some(({ attempt }) => attempt > message.behaviour.schedule.length);

/** It was acknowledged, and its endpoint has still to get it. */
export const isOwed = (message: Message): boolean =>
  message.id !== undefined && message.blockedBy !== 'unsubscribed' && !message.isPastBackup && !isFinished(message);

export const isRepeated = ({ receipts }: Message): boolean =>
  new Set(receipts.map(({ attempt }) => attempt)).size < receipts.length;

export function describe({ n, behaviour, sentAt, id, receipts }: Message): string {
  const history = receipts.map(({ attempt, answer, at }) => `attempt ${attempt}: ${answer} at +${at - sentAt} ms`);
  return `${behaviour.name} ${n} (${id ?? 'not acknowledged'}, sent ${new Date(sentAt).toISOString()}) [${history.join(', ')}]`;
}
