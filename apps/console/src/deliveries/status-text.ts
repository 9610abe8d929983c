import type { DeliverySummary, Status } from '../api/types';
import { counted, sentence, words } from '../ui/format';

const REASONS: Record<string, string> = {
  paused: 'The webhook is paused. This goes out when it is resumed.',
  circuit_open: 'The endpoint keeps failing, so deliveries wait. They go out once a probe succeeds.',
  rate_limit: "It waits for its turn under the webhook's rate limit.",
  slow: 'The endpoint answers more slowly than events come, so it waits for its turn.',
  fair_share: 'There are more deliveries than can be sent at once, so it waits for its turn.',
  ordered: 'It waits behind an earlier event with the same ordering key.',
  poll: 'It waits to be polled and acknowledged.',
  loop_guard: 'The loop guard saw too many events for one correspondent. It waits to be released or cancelled.',
  rejected: "The endpoint gave an answer that this webhook's profile does not retry.",
  expression: "The webhook's filter or transform failed. Correct it, then replay this.",
  filtered: "The webhook's filter does not match it.",
  expired: 'It was held for too long, and was given up.',
  webhook_deleted: 'Its webhook was deleted.',
  decided: 'The loop guard no longer holds it.',
  cancelled: 'It was cancelled, by a person or because its content was deleted.',
};

/** Describes a delivery's status in a sentence. */
export function statusTextOf({ status, reason, attempt_count }: DeliverySummary): string {
  if (status === 'delivered') return `The endpoint took it at attempt ${attempt_count}.`;
  if (status === 'pending' && !reason) return 'It is on its way.';
  if (status === 'retrying') return `${counted(attempt_count, 'attempt')} failed so far.`;
  if (reason === 'exhausted') return `${counted(attempt_count, 'attempt')} failed, and no retry is left.`;
  return REASONS[reason ?? ''] ?? `${words(reason ?? status)}.`;
}

export function replayTextOf({ replay_status }: DeliverySummary): string | undefined {
  if (!replay_status) return undefined;
  const outcomes: Partial<Record<Status, string>> = {
    delivered: 'has delivered it',
    failed: 'failed',
    cancelled: 'was cancelled',
  };
  return `Its latest replay ${outcomes[replay_status] ?? 'is on its way'}.`;
}

/** An attempt's error is a word for programs, a colon, and a sentence for people. */
export function splitError(error: string): { kind: string; detail: string } {
  const [kind = '', ...rest] = error.split(': ');
  return { kind, detail: `${sentence(rest.join(': ')).replace(/\.$/, '')}.` };
}

export const isOver = ({ status }: DeliverySummary): boolean => ['delivered', 'failed', 'cancelled'].includes(status);
