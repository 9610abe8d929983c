import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useGet } from '../api/queries';

/** Gives a link to an event's page, if it has one. Mail, tests and replays are not among the stored events. */
export function useEventLink(id: string, text: ReactNode): ReactNode {
  const { isSuccess } = useGet('GET /v1/events/{id}', { id }, { refetchInterval: false });
  return isSuccess && <Link to={`/events/${id}`}>{text}</Link>;
}
