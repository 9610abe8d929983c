import type { Calls } from './api.generated';

export interface ClientOptions {
  url: string;
  key?: string;
  /** With the operator's key: the tenant to act on. */
  tenantId?: string;
  /** For a whole call by `request`. 30,000 by default. */
  timeoutMs?: number;
}

export type Call = keyof Calls;
export type Answer<C extends Call> = Calls[C]['answer'];

export type Input<C extends Call> = Omit<Calls[C], 'answer'> & { signal?: AbortSignal };
/** `json` is a body that is JSON text already. It is sent untouched, which keeps big integers and key order. */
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

/** An answer other than a success. The message is the problem's `detail`, which names the field and the fix. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly status: number,
    detail: string,
    /** The answer, if it was JSON. */
    readonly body?: unknown,
  ) {
    super(detail);
  }
}

/** Calls Postern's HTTP API. A call is named as in its reference, such as `GET /v1/webhooks/{id}`. */
export class Client {
  constructor(readonly options: ClientOptions) {}

  async request<C extends Call>(call: C, ...[input]: Arguments<C>): Promise<Answer<C>> {
    return this.json(call, input);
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
    return this.send(call, input ?? {});
  }

  private async json(call: Call, parts: Parts = {}): Promise<unknown> {
    const timeout = AbortSignal.timeout(this.options.timeoutMs ?? 30_000);
    const signal = parts.signal ? AbortSignal.any([parts.signal, timeout]) : timeout;
    const response = await this.send(call, { ...parts, signal });
    const text = await response.text();
    if (!text) return undefined;
    if (response.headers.get('content-type')?.includes('json')) return JSON.parse(text);
    throw new ApiError(response.status, `${response.url} did not answer with JSON.`);
  }

  private async send(call: Call, { params = {}, query = {}, headers, body, json, signal }: Parts): Promise<Response> {
    const { url: base, key, tenantId } = this.options;
    const [method, path = ''] = call.split(' ');
    const url = new URL(
      base.replace(/\/+$/, '') + path.replace(/\{(\w+)\}/g, (_, name: string) => segment(params, name)),
    );
    for (const [name, values] of Object.entries(query)) {
      for (const value of [values ?? []].flat()) url.searchParams.append(name, String(value));
    }
    const isMail = typeof body === 'string' || ArrayBuffer.isView(body);
    const content = isMail ? (body as string) : (json ?? (body === undefined ? undefined : JSON.stringify(body)));
    const all = Object.entries({
      authorization: key && `Bearer ${key}`,
      'x-tenant-id': tenantId,
      'content-type': content && (isMail ? 'message/rfc822' : 'application/json'),
      ...headers,
    }).filter((header): header is [string, string] => Boolean(header[1]));

    const response = await fetch(url, { method, headers: all, body: content, signal });
    if (response.ok) return response;
    const problem = (await response.json().catch(() => null)) as { detail?: string } | null;
    const detail = problem?.detail ?? `${url.origin} answered ${response.status} to ${call}.`;
    throw new ApiError(response.status, detail, problem ?? undefined);
  }
}

/** An empty id, or one of dots, would turn the call into another. */
function segment(params: Record<string, string>, name: string): string {
  const value = params[name] ?? '';
  if (/^\.*$/.test(value)) throw new TypeError(`${name}: is not an id.`);
  return encodeURIComponent(value);
}
