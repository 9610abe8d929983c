import type { DeliverySummary, Status } from '../api/types';
import { sentence } from '../ui/format';
import { Badge, RelativeTime, type Tone } from '../ui/values';
import { replayTextOf, statusTextOf } from './status-text';

export const TONES: Record<Status, Tone> = {
  delivered: 'good',
  failed: 'bad',
  retrying: 'warn',
  held: 'info',
  pending: 'plain',
  cancelled: 'plain',
};

export function StatusBadge({ status }: { status: Status }) {
  return <Badge tone={TONES[status]}>{sentence(status)}</Badge>;
}

export function StatusText({ delivery, cause }: { delivery: DeliverySummary; cause?: string }) {
  const { next_attempt_at } = delivery;
  return (
    <>
      {statusTextOf(delivery)} {cause} {replayTextOf(delivery)}
      {next_attempt_at && (
        <>
          {' '}
          The next attempt is due <RelativeTime at={next_attempt_at} />.
        </>
      )}
    </>
  );
}
