import { Link } from 'react-router';
import { useAll } from '../api/queries';
import { nameOf } from '../webhooks/names';

/** Each of these has a page, at the path of the same name. */
const WITH_PAGES = ['webhooks', 'domains', 'sources'];
const UNTIMED = { refetchInterval: false } as const;

/** Gives the present name of one of this tenant's keys or settings, if it still exists. */
export function useNames(): (id: string | null) => string | undefined {
  const named = [
    useAll('GET /v1/api-keys', UNTIMED).data,
    useAll('GET /v1/domains', UNTIMED).data,
    useAll('GET /v1/sources', UNTIMED).data,
    useAll('GET /v1/transactional/inbound/routes', UNTIMED).data,
    useAll('GET /v1/webhooks', UNTIMED).data?.map((webhook) => ({ id: webhook.id, name: nameOf(webhook) })),
  ].flatMap((list): { id: string; name: string }[] => list ?? []);
  return (wanted) => named.find(({ id }) => id === wanted)?.name;
}

export function AuditTarget({ action, id, name }: { action: string; id: string; name?: string }) {
  const subject = name && WITH_PAGES.find((page) => action.startsWith(`${page}.`));
  const page = id.startsWith('dlv_') ? 'deliveries' : subject;
  const text = <bdi title={id}>{name ?? id}</bdi>;
  return <small className="line">{page ? <Link to={`/${page}/${id}`}>{text}</Link> : text}</small>;
}
