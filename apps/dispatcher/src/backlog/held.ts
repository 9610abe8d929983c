import type { Delivery } from '@postern/domain';
import type { Job } from '@postern/kafka';

/** A delivery that has a row in the backlog. */
export interface Held extends Job<Delivery> {
  /** Set where it keeps its place among the others of this ordering key. */
  key?: string;
  heldAt: number;
}

/** How far a webhook's ready rows have been read. */
export interface Cursor {
  readyAt: number;
  position: number;
}

export type Change =
  | { kind: 'add'; held: Held; awaitsApproval: boolean; isReady?: boolean }
  | { kind: 'remove'; held: Held }
  | { kind: 'postpone'; held: Held; until: number }
  | { kind: 'release'; webhookId: string };
