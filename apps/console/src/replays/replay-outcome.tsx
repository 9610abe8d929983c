import type { QueryState } from '@tanstack/react-query';
import { useState } from 'react';
import { LOOKUP_MS, WATCH_MS } from '../api/queries';
import type { Replay } from '../api/types';
import { type Count, countReplayed, useDeliveryCount } from '../deliveries/counts';
import { count } from '../ui/format';

const countOnTheWay = (found?: Count) => countReplayed(found?.groups, 'pending', 'held', 'retrying');

/**
 * A count reads every delivery of the job, so each wait is twice the last. Counting stops once the job is over and
 * nothing is on the way, but not at once, because the history lags behind the job.
 */
function nextCount({ data, dataUpdateCount }: QueryState<Count>, isRunning: boolean): number | false {
  const wait = WATCH_MS * 2 ** Math.max(dataUpdateCount - 1, 0);
  if (wait < LOOKUP_MS) return wait;
  return (isRunning || countOnTheWay(data) > 0) && LOOKUP_MS;
}

/** How the latest replays of a job's deliveries stand. That takes a count, so an older job shows it on request. */
export function ReplayOutcome({
  replay: { filter, status, created_at },
  isNewest,
}: {
  replay: Replay;
  isNewest: boolean;
}) {
  const [isAsked, setAsked] = useState(false);
  const until = filter.until && filter.until < created_at ? filter.until : created_at;
  const enabled = isNewest || isAsked;
  const { data, error } = useDeliveryCount(
    { ...filter, until },
    { enabled, refetchInterval: ({ state }) => nextCount(state, status === 'running') },
  );
  if (!enabled) return <button onClick={() => setAsked(true)}>Show</button>;
  if (!data) return error?.message ?? 'Counting…';
  const outcomes = Object.entries({
    delivered: countReplayed(data.groups, 'delivered'),
    failed: countReplayed(data.groups, 'failed'),
    cancelled: countReplayed(data.groups, 'cancelled'),
    'on the way': countOnTheWay(data),
  }).flatMap(([name, many]) => (many > 0 ? `${count(many)} ${name}` : []));
  return `${outcomes.join(', ') || 'None yet'}${data.is_partial ? `, of ${count(data.count)} counted` : ''}`;
}
