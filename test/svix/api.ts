export const TOKEN = 'testsk_token.eu';
export const SECRET = `whsec_${Buffer.alloc(24, 7).toString('base64')}`;
const TIMES = { createdAt: '2026-01-01T00:00:00Z', updatedAt: '2026-01-01T00:00:00Z' };
export const idOf = (prefix: string, n: number) => `${prefix}_${String(n).padStart(27, '0')}`;

/** The replies follow Svix's OpenAPI file, version 1.947. Pages hold two, and every fourth call gets 429. */
export function svixApi(url: string) {
  const endpoint = (n: number, fields = {}) => ({
    id: idOf('ep', n),
    url,
    description: '',
    metadata: {},
    ...TIMES,
    ...fields,
  });
  const lists = {
    '/event-type': ['order.paid', 'order.sent', 'order.lost'].map((name) => ({
      ...{ name, description: 'An order', deprecated: false, ...TIMES },
      schemas: { 1: { type: 'object' }, 2: { type: 'object', required: ['id'] } },
    })),
    '/app': ['acme', 'has.a.dot', null].map((uid, n) => ({
      id: idOf('app', n),
      uid,
      name: `Customer ${n}`,
      metadata: {},
      ...TIMES,
    })),
    [`/app/${idOf('app', 0)}/endpoint`]: [
      endpoint(0, { description: 'Orders\nand more', eventTypes: ['order.paid'], throttleRate: 50 }),
      endpoint(1, { channels: ['project-1'] }),
      endpoint(2, { disabled: true }),
      endpoint(3),
      endpoint(4),
    ],
    [`/app/${idOf('app', 1)}/endpoint`]: [endpoint(5, { url: 'ftp://receiver.test/' }), endpoint(6)],
    [`/app/${idOf('app', 2)}/endpoint`]: [],
  };
  let calls = 0;
  return (request, response) => {
    const answer = (status, body) =>
      response.writeHead(status, { 'content-type': 'application/json', 'retry-after': '0' }).end(JSON.stringify(body));
    const { pathname, searchParams } = new URL(request.url, 'http://svix.test');
    const path = pathname.replace('/api/v1', '');
    if (request.method !== 'GET' || request.headers.authorization !== `Bearer ${TOKEN}`)
      return answer(401, { code: 'authentication_failed', detail: 'No' });
    if (++calls % 4 === 0) return answer(429, { code: 'rate_limited', detail: 'Wait' });
    if (path.endsWith('/secret')) return answer(200, { key: SECRET });
    if (path.endsWith('/transformation')) return answer(200, { enabled: path.includes(idOf('ep', 3)) });
    if (path.endsWith('/headers'))
      return answer(200, {
        headers: { 'X-Team': 'a' },
        sensitive: path.includes(idOf('ep', 4)) ? ['Authorization'] : [],
      });
    // An iterator names the last item of the page before.
    const keyOf = ({ id, name }) => id ?? name;
    const from = lists[path].findIndex((item) => keyOf(item) === searchParams.get('iterator')) + 1;
    const data = lists[path].slice(from, from + 2);
    answer(200, { data, iterator: data.map(keyOf).at(-1) ?? null, done: from + 2 >= lists[path].length });
  };
}
