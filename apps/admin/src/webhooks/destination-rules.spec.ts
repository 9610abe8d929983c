import { validate } from '@postern/domain';
import { AccessRules, checkAccess, isSameHost, keepsCredentials } from './access-rules';
import { checkKeptHeaders } from './caller-rules';
import { DestinationRules } from './destination-rules';
import { webhookChange } from './webhook-schemas';

// Saving looks nothing up and connects to nothing.
const rules = new DestinationRules({
  values: { allowed_networks: [], operator_loopback: true, kafka_prefix: 'postern' },
});
const save = (input, old?, isOperator = false) => rules.resolve({ isOperator }, validate(webhookChange, input), old);

const LOGIN = { username: 'shop', password: 'p@ss' };
const KEY = { access_key_id: 'shop', secret_access_key: 'p@ss' };
const KAFKA = { type: 'kafka', brokers: ['a.test:9093', 'b.test:9093'], topic: 'orders' };
const RABBITMQ = { type: 'rabbitmq', url: 'amqps://a.test/shop', exchange: '' };
const SQS = { type: 'sqs', queue_url: 'https://sqs.eu-west-1.amazonaws.com/1/orders' };

test.each([
  [{ type: 'pigeon' }, 'destination.type'],
  [{ ...KAFKA, brokers: ['a.test'] }, 'destination.brokers[0]'],
  [{ ...KAFKA, brokers: ['a.test:99999'] }, 'destination.brokers[0]'],
  [{ ...KAFKA, brokers: ['a.test:1', '127.1:9092'] }, 'destination.brokers[1]: 127.0.0.1 is not a public address'],
  [{ ...KAFKA, tls: false }, 'TLS is required'],
  [{ ...KAFKA, topic: 'two words' }, 'destination.topic'],
  [{ ...KAFKA, topic: '__consumer_offsets' }, 'destination.topic'],
  [{ ...KAFKA, topic: 'postern.accepted' }, 'destination.topic'],
  [{ ...KAFKA, username: 'shop' }, 'destination.password'],
  [{ ...KAFKA, sasl_mechanism: 'plain' }, 'destination.username'],
  [RABBITMQ, 'destination.username'],
  [{ ...RABBITMQ, ...LOGIN, url: 'https://a.test' }, 'destination.url'],
  [{ ...RABBITMQ, ...LOGIN, url: 'amqps://a.test/%' }, 'destination.url'],
  [{ ...RABBITMQ, ...LOGIN, url: 'amqps://[::1]' }, 'destination.url: [::1] is not a public address'],
  [{ ...RABBITMQ, ...LOGIN, exchange: 'é'.repeat(128) }, 'destination.exchange'],
  [SQS, 'destination.access_key_id'],
  [{ ...SQS, ...KEY, queue_url: 'orders' }, 'destination.queue_url'],
  [{ ...SQS, ...KEY, queue_url: 'https://localhost/1/orders' }, 'destination.queue_url'],
  [{ ...SQS, ...KEY, queue_url: 'https://a.test/1/orders' }, 'destination.region'],
])('%j is refused: %s', (destination, message) => {
  expect(() => save({ destination })).toThrow(message);
});

test.each([
  [{ ...KAFKA, ...LOGIN }],
  [{ ...RABBITMQ, ...LOGIN }],
  [{ ...RABBITMQ, url: ' amqps://shop:p%40ss@a.test/shop ' }],
  [{ ...SQS, ...KEY }],
])('the login of %j is kept apart from what is shown', (destination) => {
  const { columns, login } = save({ destination });
  expect(login).toEqual(LOGIN);
  expect(JSON.stringify(columns)).not.toMatch(/p(@|%40)ss/);
});

test.each([
  [KAFKA, LOGIN, { topic: 'other', brokers: ['B.test:9093'] }, { brokers: ['a.test:9093', 'c.test:9093'] }],
  [KAFKA, LOGIN, {}, { tls: false }],
  [RABBITMQ, LOGIN, { url: 'amqps://a.test:5671/other' }, { url: 'amqps://a.test:5000/shop' }],
  [SQS, KEY, { queue_url: `${SQS.queue_url}2` }, { queue_url: 'https://a.test/1/orders', region: 'eu-west-1' }],
])('the stored login of %j goes only where it went before', (destination, login, sameHost, otherHost) => {
  const old = save({ destination: { ...destination, ...login } });
  expect(save({ destination: { ...destination, ...sameHost } }, old).login).toEqual(LOGIN);
  expect(() => save({ destination: { ...destination, ...otherHost } }, old)).toThrow('is required again');
  expect(save({ destination: null, url: 'https://a.test/' }, old).login).toBeUndefined();
});

test("a topic with Postern's prefix cannot lose its login", () => {
  const destination = { ...KAFKA, topic: 'postern.publish' };
  const old = save({ destination: { ...destination, ...LOGIN } });
  expect(() => save({ destination: { ...destination, password: null } }, old)).toThrow('destination.topic');
});

test("a tenant cannot steer the operator's loopback broker to another topic", () => {
  const destination = { ...KAFKA, brokers: ['localhost:9092'] };
  const old = save({ destination }, undefined, true);
  expect(save({ destination }, old).columns.url_by_operator).toBe(true);
  expect(() => save({ destination: { ...destination, topic: 'other' } }, old)).toThrow('not a public address');
});

test('a webhook has a url or a destination, and the url that it shows may be sent back', () => {
  const old = save({ destination: { type: 'poll' } });
  expect(save({ url: old.columns.url, destination: { type: 'poll' } }, old)).toEqual({ columns: old.columns });
  expect(() => save({ url: 'https://a.test/' }, old)).toThrow('url: this webhook has a destination');
  expect(() => save({ destination: null }, old)).toThrow('url: is required');
  expect(() => save({ destination: null, url: old.columns.url }, old)).toThrow('url: ');
  expect(() => save({ url: 'https://a.test/', destination: { type: 'poll' } })).toThrow('destination: ');
});

test('a client certificate goes with the brokers, and needs TLS', () => {
  const columnsOf = (fields) => save({ destination: { ...KAFKA, ...fields } }, undefined, true).columns;
  const { url } = columnsOf({});
  expect(isSameHost(url, columnsOf({ topic: 'other' }).url)).toBe(true);
  expect(isSameHost(url, columnsOf({ brokers: ['a.test:9093', 'c.test:9093'] }).url)).toBe(false);
  expect(isSameHost('amqps://a.test/shop', 'amqps://b.test/shop')).toBe(false);
  const credentials = { headers: {}, tls: { ca: 'PEM' } };
  checkAccess(columnsOf({}), credentials);
  expect(() => checkAccess(columnsOf({ brokers: ['localhost:9092'], tls: false }), credentials)).toThrow('tls: ');
});

test.each([
  [KAFKA, LOGIN, { topic: 'other' }],
  [RABBITMQ, LOGIN, { exchange: 'other' }],
  [SQS, KEY, { queue_url: 'https://sqs.eu-west-1.amazonaws.com/1/other' }],
])('a portal token cannot use the stored login of %j for another target', (destination, login, change) => {
  const old = save({ destination: { ...destination, ...login } });
  const saveInPortal = (fields) =>
    rules.resolve({ portal: {} }, validate(webhookChange, { destination: { ...destination, ...fields } }), old);
  expect(saveInPortal({}).login).toEqual(LOGIN);
  expect(() => saveInPortal(change)).toThrow('is required again');
  expect(saveInPortal({ ...change, ...login }).login).toEqual(LOGIN);
  expect(save({ destination: { ...destination, ...change } }, old).login).toEqual(LOGIN);
});

test.each([
  ['/shop/in?key=1', '/shop/in/v2?key=1', true],
  ['/shop/', '/shop/in', true],
  ['/shop/in', '/shop/mine', false],
  ['/shop/in', '/shop', false],
  ['/shop', '/shopper', false],
  ['/shop?key=1', '/shop?key=2', false],
  ['/shop', '/shop/../mine', false],
  ['/shop', '/shop/..;/mine', false],
  ['/shop', '/shop/a%2f..%2f..%2fmine', false],
])('a portal token that changes the path %s to %s keeps the credentials: %s', (from, to, isKept) => {
  const urls = [`https://a.test${from}`, `https://a.test${to}`];
  expect([keepsCredentials({ portal: {} }, ...urls), keepsCredentials({}, ...urls)]).toEqual([isKept, true]);
});

test('a portal token cannot send the client secret to another path, or the headers to another exchange', () => {
  const auth = { type: 'oauth2', token_url: 'https://a.test/shop/token', client_id: 'shop' };
  const change = { auth: { ...auth, token_url: 'https://a.test/mine' } };
  const access = new AccessRules({ values: { allowed_networks: [] } });
  const resolve = (caller) => access.resolve(caller, change, { auth: { ...auth, client_secret: 'p@ss' } });
  expect(resolve({}).auth.client_secret).toBe('p@ss');
  expect(() => resolve({ portal: {} })).toThrow('auth.client_secret: is required again');

  const [from, to] = ['', 'mine'].map((exchange) => save({ destination: { ...RABBITMQ, ...LOGIN, exchange } }).columns);
  expect(() => checkKeptHeaders({ portal: {} }, from, to, { 'X-Token': 'secret' })).toThrow('headers: ');
});
