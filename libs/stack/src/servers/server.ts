import type { Command } from '../processes/launch';

export type ServerId = 'kafka' | 'postgres' | 's3';

/** How to run one of the local servers. */
export interface Server {
  readonly id: ServerId;
  readonly name: string;
  readonly port: number;
  readonly command: Command;
  /** Comes before every start. `run` takes a set-up command to its end, and throws if it fails. */
  prepare(run: (command: Command) => Promise<void>): Promise<void> | void;
  /** An open port is not enough, because another program may hold it. The server's own log says that it has the port. */
  isReady(hasLogged: (line: RegExp) => boolean): Promise<boolean> | boolean;
  /** Matches the log of a failed start that is worth another try. */
  readonly transientError?: RegExp;
}

export function formatSettings(settings: Record<string, string | number | boolean>): string[] {
  return Object.entries(settings).map(([name, value]) => `${name}=${String(value)}`);
}
