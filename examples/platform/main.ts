// A shop platform whose customers get webhooks. It makes a tenant for each customer, frames the portal, and publishes
// through the outbox. It has no sign-in: a real one takes the customer from its own session, and not from the path.
import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { Pool } from 'pg';
import { Client, Outbox } from 'postern/sdk';
import { customerPage, signUpPage } from './pages';

const url = process.env.POSTERN_URL ?? 'http://127.0.0.1:8025';
const operator = new Client({ url, key: process.env.POSTERN_ADMIN_KEY });
/** This key is for all tenants. It cannot make the operator's calls, so it is the one for everyday work. */
const key = process.env.POSTERN_API_KEY;

const pool = new Pool({ connectionString: process.env.DATABASE_URL }).on('error', console.error);
const outbox = new Outbox(pool);

/** The customer's id is also their tenant's, so there is nothing to map. */
async function signUp(name: string): Promise<string> {
  const id = `cus_${randomUUID()}`;
  await operator.request('PUT /v1/tenants/{id}', { params: { id }, body: { name } });
  await pool.query('INSERT INTO customers VALUES ($1, $2)', [id, name]);
  return id;
}

/** The order and its event commit together, or neither does. */
async function placeOrder(customerId: string, total: number): Promise<void> {
  const connection = await pool.connect();
  try {
    await connection.query('BEGIN');
    const id = randomUUID();
    await connection.query('INSERT INTO orders VALUES ($1, $2, $3)', [id, customerId, total]);
    await outbox.add(connection, { event_type: 'order.paid', tenant_id: customerId, data: { id, total } });
    await connection.query('COMMIT');
    connection.release();
  } catch (error) {
    // Closing the connection rolls its transaction back.
    connection.release(true);
    throw error;
  }
}

async function handle(request: IncomingMessage, response: ServerResponse): Promise<unknown> {
  const show = (page: string) =>
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'cache-control': 'no-store' }).end(page);
  const showCustomer = (id: string) => response.writeHead(303, { location: `/${id}` }).end();
  const form = request.method === 'POST' && new URLSearchParams(await text(request));
  const id = request.url?.slice(1) ?? '';
  if (!id) return form ? showCustomer(await signUp(form.get('name') ?? '')) : show(signUpPage());

  const [customer] = (await pool.query<{ name: string }>('SELECT name FROM customers WHERE id = $1', [id])).rows;
  if (!customer) return response.writeHead(404).end();
  if (form) return placeOrder(id, Number(form.get('total'))).then(() => showCustomer(id));
  // Each page view gets a new link, and the browser never sees a key.
  const portal = await new Client({ url, key, tenantId: id }).request('POST /v1/portal-sessions', { body: {} });
  return show(customerPage(customer.name, portal.url));
}

async function main(): Promise<void> {
  await pool.query(`
    CREATE TABLE IF NOT EXISTS customers (id text PRIMARY KEY, name text NOT NULL);
    CREATE TABLE IF NOT EXISTS orders (id uuid PRIMARY KEY, customer_id text REFERENCES customers, total integer NOT NULL)`);
  await outbox.migrate();
  await operator.request('PUT /v1/event-types/{name}', {
    params: { name: 'order.paid' },
    body: {
      description: 'An order was paid.',
      schema: { type: 'object', required: ['id', 'total'] },
      example: { id: 'sample', total: 5 },
    },
  });

  // `postern relay` does the same in a process of its own.
  const relay = outbox.relay(new Client({ url, key }));
  const server = createServer((request, response) => {
    handle(request, response).catch((error: unknown) => {
      console.error(error);
      response.writeHead(500).end('That failed. The log says why.');
    });
  });
  const port = Number(process.env.PORT ?? 3000);
  server.listen(port, '127.0.0.1', () => console.log(`Open http://127.0.0.1:${port}`));
  process.once('SIGTERM', () => server.close(() => void relay.stop().then(() => pool.end())));
}

void main();
