import { reservePort } from '@postern/stack';

export const PASSWORD = 'marked-broker-p@ss/word';

export interface Message {
  /** With their names in lower case. */
  headers: Record<string, string>;
  body: string;
}

/** A topic, queue, endpoint or poller for one webhook. It takes nothing until it is opened. */
export interface Inbox {
  /** The fields of a webhook that lead to it. */
  target: object;
  /** What a failed attempt says while it is not open. */
  refusal: RegExp;
  attach?(webhook: { id: string; poll_token?: string }): void;
  open(): Promise<unknown>;
  /** All that has arrived so far. */
  messages(): Promise<Message[]>;
}

/** A real server for one kind of destination. */
export interface Server {
  start(): Promise<unknown>;
  inbox(name: string): Inbox | Promise<Inbox>;
  kill(): Promise<unknown>;
  restart(): Promise<unknown>;
  stop(): Promise<unknown>;
}

export const lowerCased = (entries: [string, unknown][]) =>
  Object.fromEntries(entries.map(([name, value]) => [name.toLowerCase(), String(value)]));

const releases: (() => void)[] = [];
afterAll(() => releases.forEach((release) => release()));

export async function freePort() {
  const { port, release } = await reservePort();
  releases.push(release);
  return port;
}
