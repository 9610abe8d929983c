import { Link } from 'react-router';
import { useLookup } from '../api/queries';
import { nameOf } from '../webhooks/names';

/** Each of these has a page, at the path of the same name. */
const WITH_PAGES = ['webhooks', 'domains', 'sources'];

/** Gives the present name of one of this tenant's keys or settings, if it still exists. */
export function useNames(): (id: string | null) => string | undefined {
  const named = [
    useLookup('GET /v1/api-keys').data,
    useLookup('GET /v1/domains').data,
    useLookup('GET /v1/sources').data,
    useLookup('GET /v1/transactional/inbound/routes').data,
    useLookup('GET /v1/webhooks').data?.map((webhook) => ({ id: webhook.id, name: nameOf(webhook) })),
  ].flatMap((list): { id: string; name: string }[] => list ?? []);
  return (wanted) => named.find(({ id }) => id === wanted)?.name;
}

export function AuditTarget({ action, id, name }: { action: string; id: string; name?: string }) {
  const subject = name && WITH_PAGES.find((page) => action.startsWith(`${page}.`));
  const page = id.startsWith('dlv_') ? 'deliveries' : subject;
  const text = <bdi title={id}>{name ?? id}</bdi>;
  return <small className="line">{page ? <Link to={`/${page}/${id}`}>{text}</Link> : text}</small>;
}
