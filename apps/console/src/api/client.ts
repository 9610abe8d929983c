import { ApiError, Client } from '@postern/sdk/client/client';
import { currentSession, endSession, type Session } from '../session/session';
import { keyFor, markAnswered } from './idempotency-keys';
import type { Answer, Call, Item, ListCall, RequestBody } from './types';

export { ApiError };

export type Query = Record<string, string | number | undefined>;

interface Options<C extends Call> {
  /** The path's first parameter, whatever its name. */
  id?: string;
  attachment_id?: string;
  query?: Query;
  body?: RequestBody<C>;
  /** In place of `body`: JSON that is sent as it is written. */
  json?: string;
  /** From `readVersion`. The change is refused if the resource is no longer at this version. */
  version?: string;
  /** The body has an idempotency key, so the call gets no other. */
  hasOwnKey?: boolean;
  signal?: AbortSignal;
}

const statusOf = (error: unknown): number => (error instanceof ApiError ? error.status : 0);

export const isMissing = (error: unknown): boolean => statusOf(error) === 404;
export const isOutdated = (error: unknown): boolean => statusOf(error) === 412;
/** Whether Postern said no. After any other error, a change may still have taken effect. */
export const isRefusal = (error: unknown): boolean => statusOf(error) >= 400 && statusOf(error) < 500;

const UNANSWERED = 'No answer came, so this may have taken effect. Try again to see the result. It is not done twice.';

export function queryString(query: Query): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given).toString()}` : '';
}

export const clientOf = ({ key, tenantId }: Session) => new Client({ url: location.origin, key, tenantId, retries: 0 });

/** Uses the SDK's client as whoever is signed in. */
async function asSession<T>(work: (client: Client) => Promise<T>): Promise<T> {
  const session = currentSession();
  try {
    return await work(clientOf(session));
  } catch (error) {
    if (statusOf(error) === 401 && session === currentSession()) {
      endSession('The key was revoked. Sign in with another.');
    }
    throw toApiError(error);
  }
}

/** Browsers say little more than "Failed to fetch". */
export const toApiError = (error: unknown): ApiError =>
  error instanceof ApiError
    ? error
    : new ApiError(0, 'The server does not answer. Check that it runs and can be reached.');

/** Filters come from the page's URL as text, so it is the server that checks them. */
const inputOf = <C extends Call>({ id, attachment_id, version, ...rest }: Options<C>, key?: string) =>
  [
    { params: { id, name: id, attachment_id }, headers: { 'If-Match': version, 'Idempotency-Key': key }, ...rest },
  ] as never;

/** These are safe to repeat. With a key that was kept, a later Pause would get an old answer and do nothing. */
const NEEDS_NO_KEY = /^(PUT|PATCH|DELETE) |\/(pause|resume)$/;
const CHANGES_NOTHING = /^GET |\/dry-run$/;

export async function call<C extends Call>(name: C, options: Options<C> = {}): Promise<Answer<C>> {
  const send = (key?: string) => asSession((client) => client.request(name, ...inputOf(options, key)));
  if (CHANGES_NOTHING.test(name)) return send();
  const request = JSON.stringify([name, options]);
  try {
    const answer = await send(options.hasOwnKey || NEEDS_NO_KEY.test(name) ? undefined : keyFor(request));
    markAnswered(request);
    return answer;
  } catch (error) {
    if (isRefusal(error)) markAnswered(request);
    throw statusOf(error) === 0 ? new ApiError(0, UNANSWERED) : error;
  }
}

export async function readVersion<C extends Call>(name: C, id: string) {
  const response = await open(name, { id });
  const text = await response.text();
  return { text, current: JSON.parse(text) as Answer<C>, version: response.headers.get('etag') ?? undefined };
}

/** Gives the response unread. */
export function open<C extends Call>(name: C, options: Options<C>): Promise<Response> {
  return asSession((client) => client.open(name, ...inputOf(options)));
}

export function listAll<C extends ListCall>(name: C, signal: AbortSignal): Promise<Item<C>[]> {
  return asSession(async (client) => {
    const items: Item<C>[] = [];
    for await (const item of client.list(name, { signal } as never)) items.push(item);
    return items;
  });
}
