import { type HoldReason, SECOND, type Webhook } from '@postern/domain';
import type { CircuitBreaker } from './circuit-breaker';
import type { QueuedDelivery } from './queued-delivery';

/** Requests in flight fill the partition's window too, unless they come from the backlog. */
const MAX_BYTES_IN_FLIGHT = 8 * 1024 * 1024;
const REQUEST_BYTES = 8 * 1024;
/** Timers fire late, so a rate limit makes up this much lost time. */
const RATE_SLACK_MS = 10;

/** All that decides about one webhook's deliveries. Times are in milliseconds, on any steady clock. */
export interface SendState {
  readonly webhook: Pick<Webhook, 'paused' | 'max_concurrency' | 'rate_limit' | 'destination'>;
  /** The endpoint has asked for a pause, which the configuration does not show yet. */
  readonly isPausing: boolean;
  readonly breaker: Pick<CircuitBreaker, 'isOpen' | 'allows'>;
  readonly webhookBacklog: { readonly mustQueue: boolean };
  inFlight: number;
  bytesInFlight: number;
  /** The time that the rate limit gave to the last request. */
  lastSendAt?: number;
}

type Candidate = Pick<QueuedDelivery, 'source' | 'key' | 'item' | 'wasRequeued'>;

/** `hold` moves a delivery from memory to the backlog. `wait` leaves it where it is, to be asked about again. */
export type SendDecision =
  { action: 'send' } | { action: 'hold'; reason: HoldReason } | { action: 'wait'; isRateLimited: boolean };

const SEND: SendDecision = { action: 'send' };
const WAIT: SendDecision = { action: 'wait', isRateLimited: false };
/** The one wait that needs a timer. Others end with a request, with a change to the webhook, or at a periodic check. */
const WAIT_FOR_RATE: SendDecision = { action: 'wait', isRateLimited: true };

/** What to do with a delivery now. It changes nothing: after a `send`, the caller calls `noteStart` and `noteEnd`. */
export function decide(state: SendState, delivery: Candidate, now: number): SendDecision {
  const { webhook, breaker, inFlight } = state;
  const isPaused = webhook.paused || state.isPausing;
  if (delivery.source === 'kafka') {
    if (isPaused) return hold('paused');
    if (breaker.isOpen) return hold('circuit_open');
    if (webhook.destination?.type === 'poll' && isPolledFromBacklog(state, delivery)) return hold('poll');
    if (state.webhookBacklog.mustQueue) return hold(webhook.rate_limit === null ? 'slow' : 'rate_limit');
    // The backlog alone keeps order, so that there is one account of it for the partition's next owner to read.
    if (delivery.key !== undefined) return hold('ordered');
    if (state.bytesInFlight >= MAX_BYTES_IN_FLIGHT) return WAIT;
  }
  if (isPaused || inFlight >= webhook.max_concurrency || !breaker.allows(inFlight, now)) return WAIT;
  return now < nextSendAt(state, now) ? WAIT_FOR_RATE : SEND;
}

/** When the rate limit allows the next request. It spaces them evenly, so that no second holds a burst. */
export function nextSendAt({ webhook: { rate_limit }, lastSendAt }: SendState, now: number): number {
  return rate_limit === null || lastSendAt === undefined ? now : lastSendAt + SECOND / rate_limit;
}

export function noteStart(state: SendState, delivery: Candidate, now: number): void {
  state.inFlight++;
  state.bytesInFlight += bytesOf(delivery);
  if (state.webhook.rate_limit === null) return;
  const due = nextSendAt(state, now);
  state.lastSendAt = now - due > RATE_SLACK_MS ? now : due;
}

export function noteEnd(state: SendState, delivery: Candidate): void {
  state.inFlight--;
  state.bytesInFlight -= bytesOf(delivery);
}

/** A delivery is offered from memory once, for a moment. A poller that did not take it then may not come for days. */
function isPolledFromBacklog({ webhookBacklog }: SendState, { key, wasRequeued }: Candidate): boolean {
  return wasRequeued === true || webhookBacklog.mustQueue || key !== undefined;
}

const hold = (reason: HoldReason): SendDecision => ({ action: 'hold', reason });
const bytesOf = ({ source, item }: Candidate) => (source === 'kafka' ? item.body.length + REQUEST_BYTES : 0);
