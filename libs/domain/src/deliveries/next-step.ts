import { fraction } from '../ids';
import { HOUR, SECOND } from '../time';
import { PROFILES } from '../webhooks/profiles';
import type { Webhook } from '../webhooks/webhook';
import type { Delivery } from './delivery';
import type { Outcome } from './outcome';

export type Step =
  | { kind: 'succeed' }
  | { kind: 'retry'; waitMs: number }
  | { kind: 'fail'; reason: 'exhausted' | 'rejected'; pause: boolean };

export const isSuccess = (outcome: Outcome): boolean =>
  'status' in outcome && outcome.status >= 200 && outcome.status < 300;

/** Whether the endpoint seems down, as against refusing this one request. */
export const isOutage = (outcome: Outcome): boolean =>
  'failure' in outcome || outcome.status === 429 || outcome.status >= 500;

/** What follows an attempt. Jitter is seeded, so a repeat of the attempt decides the same. */
export function nextStep(
  webhook: Pick<Webhook, 'profile' | 'retry_schedule'>,
  { id, attempt }: Pick<Delivery, 'id' | 'attempt'>,
  outcome: Outcome,
  now: number,
): Step {
  if (isSuccess(outcome)) return { kind: 'succeed' };
  const { schedule, jitter, isFinal, pausesWhenFinal } = PROFILES[webhook.profile];
  if ('status' in outcome && isFinal(outcome.status))
    return { kind: 'fail', reason: 'rejected', pause: pausesWhenFinal };
  const seconds = (webhook.retry_schedule ?? schedule)[attempt - 1];
  if (seconds === undefined) return { kind: 'fail', reason: 'exhausted', pause: false };
  // A webhook's own schedule is a promise to its owner, so jitter never shortens it.
  const [least, most] = webhook.retry_schedule ? PROFILES.mailland.jitter : jitter;
  const scheduled = seconds * SECOND * (least + (most - least) * fraction(id, attempt));
  return { kind: 'retry', waitMs: Math.ceil(Math.max(scheduled, requestedWait(outcome, now))) };
}

function requestedWait(outcome: Outcome, now: number): number {
  if (!('status' in outcome) || ![429, 503].includes(outcome.status) || !outcome.retryAfter) return 0;
  const seconds = Number(outcome.retryAfter);
  const wait = Number.isNaN(seconds) ? Date.parse(outcome.retryAfter) - now : seconds * SECOND;
  return Number.isNaN(wait) ? 0 : Math.min(wait, HOUR);
}
