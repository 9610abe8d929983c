import type { Credentials, Delivery, SendResult } from '@postern/domain';

/** A delivery that is rendered and signed. Every kind of destination gets the same. */
export interface SignedMessage {
  headers: Record<string, string>;
  body: Buffer;
  delivery: Pick<Delivery, 'id' | 'tenant_id' | 'event_id' | 'event_type' | 'ordering_key'>;
  /** The email whose content it holds, as mail or as a lifecycle event. A message that waits must heed its erasure. */
  emailId?: string;
  /** Whether it has a row in the backlog. Otherwise it holds up its partition in Kafka for as long as it waits. */
  isInBacklog?: boolean;
  /** Aborts when the dispatcher gives the delivery up to another. A message that has not left yet should then stay. */
  signal: AbortSignal;
}

/** Nobody took the message, through nobody's fault. It uses no attempt, and is signed and sent again at once. */
export class NotSent extends Error {}

/** The fields of a webhook that apply to every kind of destination. */
export interface SendLimits {
  timeout_seconds: number;
  /** The operator chose the address, so it may be on loopback where the settings allow that. */
  url_by_operator: boolean;
}

/** One kind of place to deliver to. `Target` is the part of a webhook that says where. */
export interface Destination<Target> {
  /** Resolves, within the timeout, for all that is the destination's doing. Rejects with Unavailable for a fault of ours. */
  send(target: Target & SendLimits, message: SignedMessage, credentials: Credentials): Promise<SendResult>;
  close(): Promise<void>;
}
