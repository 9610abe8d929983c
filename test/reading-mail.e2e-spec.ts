import { deliveryReport, file, html, message, multipart, returned, text } from './mail/messages';
import { EMAILS, ROUTES, type Tenant } from './system/client';
import { usePostern } from './system/postern';

const postern = usePostern();
const MIB = 1024 * 1024;

/** A tenant whose `receive` hands in a message, and gives the email as a webhook with full content got it. */
async function helpdesk() {
  const tenant = await postern.tenant();
  const { receiver, id: webhookId } = await tenant.mailbox(undefined, { mail_content: 'full' });
  let count = 0;
  const receive = async (raw: Buffer) => {
    await send(tenant, raw);
    return (await receiver.received(++count))[count - 1].json.data.email;
  };
  return { tenant, receiver, webhookId, receive };
}

const send = (tenant: Tenant, raw: Buffer, name = 'support') =>
  tenant.post(`${EMAILS}?to=${name}@${tenant.domain}`, raw);

test('only a webhook that asks gets the full text, the header and the thread', async () => {
  const { tenant, receive } = await helpdesk();
  const preview = await tenant.mailbox();
  const body = multipart('alternative', [text('Yes\r\n\r\n> Is it right?'), html('<p>Yes</p>')]);
  const email = await receive(message(multipart('mixed', [body, returned()]), { 'X-Order': '41' }));

  const { header_list, thread_id, ...rest } = email;
  expect(header_list).toContainEqual({ name: 'X-Order', value: '41' });
  const [{ json }] = await preview.receiver.received(1);
  expect(Object.keys(json.data.email).sort()).toEqual(Object.keys(rest).sort());
  expect(Object.keys(json.data.email.body)).toEqual(['text_preview', 'has_text', 'has_html']);
  expect(email.body).toEqual({
    ...json.data.email.body,
    text: 'Yes\n\n> Is it right?',
    html: '<p>Yes</p>',
    stripped_reply: 'Yes',
  });

  expect(email.attachments[0]).not.toHaveProperty('message');
  expect(await tenant.get(`${EMAILS}/${email.id}`)).toMatchObject({
    thread_id,
    attachments: [{ message: { from: { address: 'support@example.test' }, subject: 'Invoice question' } }],
  });
});

test('a large message has its text too, cut at 1 MiB', async () => {
  const { tenant, receive } = await helpdesk();
  const withFile = await receive(message(multipart('mixed', [text('See this.'), file('a', Buffer.alloc(MIB))])));
  expect(withFile.body).toEqual({
    text_preview: 'See this.',
    has_text: true,
    has_html: false,
    text: 'See this.',
    stripped_reply: 'See this.',
  });
  expect(withFile.header_list).toContainEqual({ name: 'Subject', value: 'Invoice question' });
  const { id, body } = await receive(message('A line of a log\r\n'.repeat(100_000)));
  expect([body.text.length, body.truncated]).toEqual([MIB, true]);
  expect((await tenant.get(`${EMAILS}/${id}`)).body.text.length).toBeGreaterThan(1_500_000);
});

test('a thread holds with References, with In-Reply-To alone, across an unseen answer and past an erasure', async () => {
  const { tenant, receive } = await helpdesk();
  const mail = (id: string, fields: object = {}) =>
    receive(message('Hi', { 'Message-ID': `<${id}@x.test>`, Subject: `About ${id}`, ...fields }));
  const answer = (id: string) => ({ 'In-Reply-To': `<${id}@x.test>` });

  const first = await mail('a');
  const thread = [
    await mail('b', { ...answer('unseen1'), References: '<a@x.test> <unseen1@x.test>' }),
    await mail('c', answer('b')),
    await mail('d', { ...answer('unseen2'), Subject: 'AW: Re: About a' }),
  ];
  await tenant.ok('DELETE', `${EMAILS}/${first.id}`);
  thread.push(await mail('e', answer('d')));
  expect(thread.map(({ thread_id }) => thread_id)).toEqual(Array(4).fill(first.thread_id));

  const others = [
    await mail('f', { Subject: 'About b' }),
    await mail('g', { ...answer('unseen3'), Subject: 'Re: About b', From: 'eve@other.test' }),
    await mail('h', answer('h')),
    await (await helpdesk()).receive(message('Hi', answer('c'))),
  ];
  expect(new Set([first, ...others].map(({ thread_id }) => thread_id)).size).toBe(5);
});

test('a page of large emails ends early, and neither the list nor a thread misses an email', async () => {
  const { tenant, receive } = await helpdesk();
  const first = await receive(message('Hello', { 'Message-ID': '<first@sender.test>', Subject: 'Order' }));
  await postern.sql(
    `INSERT INTO emails SELECT (json_populate_record(emails, json_build_object(
      'id', id || n, 'nonce', nonce || n, 'received_at', received_at + interval '1 ms', 'search_message_id', '',
      'email', jsonb_set(email::jsonb, '{headers,subject}', to_jsonb(repeat('x', 500000))) || jsonb_build_object('id', id || n)
    ))).* FROM emails, generate_series(1, 7) AS n WHERE id = $1`,
    [first.id],
  );
  expect((await tenant.get(EMAILS)).data).toHaveLength(5);
  const ids = (await tenant.list(EMAILS)).map(({ id }) => id);
  expect(ids).toEqual([...[7, 6, 5, 4, 3, 2, 1].map((n) => `${first.id}${n}`), first.id]);

  const reply = await receive(
    message('Thanks', {
      'Message-ID': '<reply@sender.test>',
      'In-Reply-To': '<unseen@example.test>',
      Subject: 'Re: Order',
    }),
  );
  expect(reply.thread_id).toBe(first.thread_id);
});

test('an email that is erased while its delivery waits is not sent', async () => {
  const { tenant, receiver, webhookId } = await helpdesk();
  await tenant.post(`/v1/webhooks/${webhookId}/pause`);
  const [erased, kept] = [await send(tenant, message()), await send(tenant, message())];
  await tenant.deliveries('status=held', 2);
  await tenant.ok('DELETE', `${EMAILS}/${erased.id}`);
  await tenant.post(`/v1/webhooks/${webhookId}/resume`);
  await Promise.all([tenant.deliveries('status=cancelled'), tenant.deliveries('status=delivered')]);
  expect((await receiver.received(1)).map(({ json }) => json.data.email.id)).toEqual([kept.id]);
});

test('a saved file is read over HTTP, kept as it was, and found as people type', async () => {
  const { tenant, receiver } = await helpdesk();
  const fields = {
    To: `support@${tenant.domain}`,
    From: 'ada@xn--bcher-kva.test',
    Subject: 'پيگيري سفارش\u200cهاي ٤١',
  };
  const saved = Buffer.from(`\r\n${message('Hi', fields).toString().replaceAll('\r\n', '\r')}`);
  const { id } = await tenant.post(EMAILS, saved);
  expect((await receiver.received(1))[0].json.data.email.body.text).toBe('Hi');
  expect(await (await tenant.fetch('GET', `${EMAILS}/${id}/raw`)).text()).toBe(saved.toString());
  for (const query of [
    'subject=سفارش های ۴۱',
    'q=\u200fپیگیری',
    'from=bücher.test',
    'from=xn--bcher-kva',
    'since=2020-01-04 12:45:00+0330',
  ])
    expect((await tenant.get(`${EMAILS}?${query}`)).data).toMatchObject([{ id }]);
});

test("a bounce has the envelope's tag and the original's own fields", async () => {
  const tenant = await postern.tenant();
  const { receiver } = await tenant.webhook();
  await tenant.post(ROUTES, { name: 'Bounces', match: { recipient: 'bounces@' }, actions: [{ type: 'lifecycle' }] });
  const report = deliveryReport([{ 'Final-Recipient': 'rfc822; bob@remote.test', Action: 'failed', Status: '5.1.1' }]);
  await send(tenant, Buffer.from(report.toString().replace('To: bob@', 'X-Order-Id: 41\r\nTo: bob@')), 'bounces%2Bc7');
  expect((await receiver.received(1))[0].json.data.metadata).toMatchObject({ tag: 'c7', 'x-order-id': '41' });
});
