import { SECOND } from '@postern/domain';
import type { Receipt } from '../ledger';

/** A webhook, and how the endpoint behind it answers. */
export interface Behaviour {
  name: string;
  /** Seconds to wait after each failure. */
  schedule: number[];
  options?: Record<string, unknown>;
  /** The endpoint is a process of its own. */
  isApart?: boolean;
  answer(n: number, attempt: number, elapsedMs: number): Receipt['answer'];
}

/** Several, so that every partition is likely to have one. */
export const STEADY = Array.from({ length: 8 }, (_, index): Behaviour => ({
  name: `steady${index}`,
  schedule: [1, 1],
  answer: () => 204,
}));

export const TROUBLED: Behaviour[] = [
  {
    // Succeeds at the first, second or third attempt, or never.
    name: 'failing',
    schedule: [1, 2],
    options: { circuit_breaker: false },
    answer: (n, attempt) => (attempt > n % 4 ? 204 : 500),
  },
  {
    name: 'stalling',
    schedule: [1, 1],
    options: { circuit_breaker: false, timeout_seconds: 3 },
    // Among the others, it could miss its short timeout without meaning to.
    isApart: true,
    answer: (n, attempt) => (attempt === 1 && n % 8 === 0 ? 'stall' : 204),
  },
  {
    // Down at first, which opens its breaker and fills its backlog.
    name: 'recovering',
    schedule: Array<number>(15).fill(1),
    answer: (_n, _attempt, elapsedMs) => (elapsedMs < 8 * SECOND ? 503 : 204),
  },
];

export const ORDERED: Behaviour = {
  name: 'ordered',
  schedule: [1, 1],
  options: { ordered: true },
  answer: (n, attempt) => (attempt === 1 && n % 11 === 0 ? 500 : 204),
};

export const MAIL: Behaviour = {
  name: 'mail',
  schedule: [1, 1],
  answer: (n, attempt) => (attempt === 1 && n % 5 === 0 ? 500 : 204),
};

/** Behind every webhook of the tenant that changes its configuration. */
export const CHANGING: Behaviour = { name: 'changing', schedule: [1, 1], answer: () => 204 };

/**
 * Behind the webhook of the tenant that sends bursts. Node accepts one connection in each turn of its event loop, so an
 * endpoint that shared these long turns would leave new connections waiting until they time out.
 */
export const FLOOD: Behaviour = { name: 'flood', schedule: [1, 1], isApart: true, answer: () => 204 };

export const BEHAVIOURS = [...STEADY, ...TROUBLED, ORDERED, MAIL];

/** One in twenty is too large to ride in a Kafka record. */
export const attachmentOf = (n: number): Buffer => Buffer.alloc(n % 20 === 0 ? 300_000 : 2000, `${n},`);
