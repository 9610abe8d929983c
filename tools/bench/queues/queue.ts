import type { FreePort } from '../../harness/brokers/daemon';
import type { Rig } from '../rig';

/** What a queue's server and its reader get for one row. */
export interface Place {
  rig: Rig;
  folder: string;
  freePort: FreePort;
  /** Counts a message as received. */
  receive: (body: string) => void;
  /** Has this done after the row, the latest first. */
  onEnd: (cleanup: () => unknown) => void;
}

/** A server that is running, with a reader that takes all that arrives. */
export interface OpenQueue {
  destination: object;
  /** Is told of each webhook that leads there. */
  attach?: (webhook: { id: string; poll_token: string }) => void;
  /** Connects the bare client. Each of its calls sends one message, and resolves when the server has confirmed it. */
  bareClient: () => Promise<(body: string) => Promise<unknown>>;
}

export interface Queue {
  name: string;
  inputs: number;
  open: (place: Place) => Promise<OpenQueue>;
}
