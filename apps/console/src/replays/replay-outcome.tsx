import { useState } from 'react';
import { REFRESH_MS } from '../api/queries';
import type { Replay } from '../api/types';
import { countReplayed, useDeliveryCount } from '../deliveries/counts';
import { count } from '../ui/format';

/** How the latest replays of a job's deliveries stand. That takes a count, so an older job shows it on request. */
export function ReplayOutcome({ replay: { filter, created_at }, isNewest }: { replay: Replay; isNewest: boolean }) {
  const [isAsked, setAsked] = useState(false);
  const until = filter.until && filter.until < created_at ? filter.until : created_at;
  const enabled = isNewest || isAsked;
  const { data, error } = useDeliveryCount({ ...filter, until }, { enabled, refetchInterval: REFRESH_MS });
  if (!enabled) return <button onClick={() => setAsked(true)}>Show</button>;
  if (!data) return error?.message ?? 'Counting…';
  const outcomes = Object.entries({
    delivered: countReplayed(data.groups, 'delivered'),
    failed: countReplayed(data.groups, 'failed'),
    cancelled: countReplayed(data.groups, 'cancelled'),
    'on the way': countReplayed(data.groups, 'pending', 'held', 'retrying'),
  }).flatMap(([name, many]) => (many > 0 ? `${count(many)} ${name}` : []));
  return `${outcomes.join(', ') || 'None yet'}${data.is_partial ? `, of ${count(data.count)} counted` : ''}`;
}
