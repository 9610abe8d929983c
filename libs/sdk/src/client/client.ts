import { parseJson, stringifyJson } from '../json/exact-json';
import { randomHex } from '../runtime/bytes';
import { ApiError } from './api-error';
import type { Calls, EventInput } from './api.generated';
import { KEYED_CALLS } from './keyed-calls.generated';
import { withRetries } from './retries';
import { withTimeout } from './timeout';

export { ApiError };

export interface ClientOptions {
  url: string;
  key?: string;
  /** With the operator's key or a key for all tenants: the tenant to act on. */
  tenantId?: string;
  /** For a whole call by `request`, with its retries. 30,000 by default. */
  timeoutMs?: number;
  /** How often a call is sent again after a failure that may pass. 4 by default. */
  retries?: number;
}

export type Call = keyof Calls;
export type Answer<C extends Call> = Calls[C]['answer'];

export type Input<C extends Call> = Omit<Calls[C], 'answer'> & { signal?: AbortSignal };
/** `json` is a body that is JSON text already. It is sent untouched, which keeps its key order and numbers such as `1.0`. */
type TextInput<C extends Call> = Omit<Input<C>, 'body'> & { json: string };
type Arguments<C extends Call> =
  object extends Input<C> ? [input?: Input<C> | TextInput<C>] : [input: Input<C> | TextInput<C>];

export type ListCall = { [C in Call]: Answer<C> extends { next_cursor: string | null } ? C : never }[Call];
export type Item<C extends ListCall> = Answer<C> extends { data: (infer T)[] } ? T : never;

interface Parts {
  params?: Record<string, string>;
  query?: Record<string, string | number | boolean | string[] | undefined>;
  headers?: Record<string, string | undefined>;
  body?: unknown;
  json?: string;
  signal?: AbortSignal;
}

const DEFAULTS = { timeoutMs: 30_000, retries: 4 };

/** Calls Postern's HTTP API. A call is named as in its reference, such as `GET /v1/webhooks/{id}`. */
export class Client {
  constructor(readonly options: ClientOptions) {
    // Without the header, the operator's key would act on the default tenant.
    if (options.tenantId?.trim() === '') throw new TypeError('tenantId: is not an id.');
  }

  async request<C extends Call>(call: C, ...[input]: Arguments<C>): Promise<Answer<C>> {
    return this.json(call, input);
  }

  /** Publishes an event, and gives its id. */
  async publish(event: EventInput): Promise<string> {
    return (await this.request('POST /v1/events', { body: event })).event_id;
  }

  /** Goes through every page of a list, newest first. */
  async *list<C extends ListCall>(call: C, input?: Input<C>): AsyncGenerator<Item<C>> {
    const parts = (input ?? {}) as Parts;
    let cursor = parts.query?.cursor;
    do {
      const page = await this.json(call, { ...parts, query: { limit: 250, ...parts.query, cursor } });
      const { data, next_cursor } = page as { data: Item<C>[]; next_cursor: string | null };
      yield* data;
      cursor = next_cursor ?? undefined;
    } while (cursor);
  }

  /** Gives a successful response unread and sets no time limit: for raw mail, attachments and streams. */
  open<C extends Call>(call: C, ...[input]: Arguments<C>): Promise<Response> {
    return this.send(call, input ?? {}, (response) => response);
  }

  private json(call: Call, parts: Parts = {}): Promise<unknown> {
    const { timeoutMs = DEFAULTS.timeoutMs } = this.options;
    return withTimeout(timeoutMs, parts.signal, (signal) => this.send(call, { ...parts, signal }, jsonOf));
  }

  /** Reading is part of each try, because a connection can also break in the middle of an answer. */
  private async send<T>(call: Call, parts: Parts, read: (response: Response) => T | Promise<T>): Promise<T> {
    const { retries = DEFAULTS.retries, timeoutMs = DEFAULTS.timeoutMs } = this.options;
    const { url, ...request } = this.requestOf(call, parts);
    const isKeyed = KEYED_CALLS.has(call);
    if (isKeyed && retries > 0 && !request.headers.has('idempotency-key') && !hasKeyInBody(call, parts)) {
      request.headers.set('idempotency-key', randomHex());
    }
    const isRepeatable = isKeyed || request.method === 'GET';
    return withRetries({ retries, isRepeatable, withinMs: timeoutMs, signal: parts.signal }, async () => {
      const response = await fetch(url, request);
      if (response.ok) return read(response);
      const problem = (await response.json().catch(() => null)) as { detail?: string } | null;
      const detail = problem?.detail ?? `${url.origin} answered ${response.status} to ${call}.`;
      const retryAfterSeconds = Number(response.headers.get('retry-after')) || undefined;
      throw new ApiError(response.status, detail, problem ?? undefined, retryAfterSeconds);
    });
  }

  private requestOf(call: Call, { params = {}, query = {}, headers, body, json, signal }: Parts) {
    const { url: base, key, tenantId } = this.options;
    const [method, path = ''] = call.split(' ');
    const url = new URL(
      base.replace(/\/+$/, '') + path.replace(/\{(\w+)\}/g, (_, name: string) => segment(params, name)),
    );
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value));
    }
    const isMail = typeof body === 'string' || ArrayBuffer.isView(body);
    const content = isMail ? (body as string) : (json ?? (body === undefined ? undefined : stringifyJson(body)));
    const all = Object.entries({
      authorization: key && `Bearer ${key}`,
      'x-tenant-id': tenantId,
      'content-type': content && (isMail ? 'message/rfc822' : 'application/json'),
      ...headers,
    }).filter((header): header is [string, string] => Boolean(header[1]));
    return { url, method, headers: new Headers(all), body: content, signal };
  }
}

async function jsonOf(response: Response): Promise<unknown> {
  const text = await response.text();
  if (!text) return undefined;
  if (response.headers.get('content-type')?.includes('json')) return parseJson(text);
  throw new ApiError(response.status, `${response.url} did not answer with JSON.`);
}

/** Postern refuses an event whose own key differs from the header. */
function hasKeyInBody(call: Call, { body, json }: Parts): boolean {
  if (call !== 'POST /v1/events') return false;
  try {
    return Boolean(((json ? JSON.parse(json) : body) as EventInput).idempotency_key);
  } catch {
    // Postern's answer says what is wrong with such a body.
    return false;
  }
}

/** An empty id, or one of dots, would turn the call into another. */
function segment(params: Record<string, string>, name: string): string {
  const value = params[name] ?? '';
  if (/^\.*$/.test(value)) throw new TypeError(`${name}: is not an id.`);
  return encodeURIComponent(value);
}
