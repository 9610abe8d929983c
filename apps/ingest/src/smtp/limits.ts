import { MAX_MESSAGE_BYTES, MAX_RECIPIENTS } from '@postern/domain';

export const LIMITS = {
  messageBytes: MAX_MESSAGE_BYTES,
  /** Twice the 2,048 bytes that Postfix takes. Lines inside a message have no limit. */
  commandBytes: 4096,
  /** Postfix's default too. Senders open some 20 connections to one destination. */
  connectionsPerClient: 50,
  /** Senders are machines: a minute of silence is a dead or hostile one, and a 421 loses no mail. */
  idleMs: 60_000,
  /** From the greeting, or the last accepted message, to the next. Enough for 50 MB at 0.5 Mbit/s. */
  messageMs: 15 * 60_000,
  /** Between accepted messages. A sender that pipelines overshoots the recipient limit before it sees a 452. */
  recipientCommands: 3 * MAX_RECIPIENTS,
  otherCommands: 120,
  /** A balancer sends its header as soon as it has connected. */
  proxyHeaderMs: 5000,
  /** How long a message in progress may take to finish at shutdown. */
  graceMs: 5000,
  certificateCheckMs: 5000,
};

export type Limits = typeof LIMITS;
