import { HOUR } from '@postern/domain';
import * as fc from 'fast-check';
import { generateKeyPairSync } from 'node:crypto';
import {
  basic,
  mailgunAccount,
  multipart,
  postmarkAccount,
  resendAccount,
  sendgridAccount,
  SNS_HOST,
  snsTopic,
  urlEncoded,
} from '../../../test/sources/providers';
import { eventsOf } from './events';
import { Form, readForm } from './form';
import { PROVIDERS } from './providers';
import { TOPIC_ARN } from './sns';

const rsa = () => generateKeyPairSync('rsa', { modulusLength: 1024 });
const snsKeys = rsa();
const OTHERS = {
  ses: snsTopic(rsa().privateKey),
  sendgrid: sendgridAccount(),
  mailgun: mailgunAccount(),
  postmark: postmarkAccount(),
  resend: resendAccount(),
};
const ACCOUNTS = {
  ses: snsTopic(snsKeys.privateKey),
  sendgrid: sendgridAccount(),
  mailgun: mailgunAccount(),
  postmark: postmarkAccount(),
  resend: resendAccount(),
};
const [TO, TIME, CUSTOM] = ['ada@b.test', '2027-01-01T10:00:00.000Z', { order: '7' }];
const UNIX = Date.parse(TIME) / 1000;

let fetched;
beforeEach(() => (fetched = []));
const services = {
  certificate: async (url) => (fetched.push(url), snsKeys.publicKey),
  download: async (url) => (fetched.push(url), { status: 200, body: Buffer.from('stored') }),
  claimToken: async () => true,
};
const requestOf = ({ headers, body, urlPassword = 'right' }) => ({
  urlPassword,
  header: (name) => headers[name.toLowerCase()] ?? '',
  body: async () => body,
});
const check = (provider, posted, settings = {}) =>
  PROVIDERS[provider].check(
    requestOf(posted),
    { password: 'right', ...ACCOUNTS[provider].settings, ...settings },
    services,
  );

async function read(provider, event) {
  const { items } = await check(provider, ACCOUNTS[provider].post(event));
  return eventsOf({ id: 'source', provider }, items).events.map(({ input, data }) => ({
    ...input,
    data: JSON.parse(data),
  }));
}

const EVENTS = {
  sendgrid: (event, more) => ({
    email: TO,
    timestamp: UNIX,
    event,
    'smtp-id': '<1@a.test>',
    sg_event_id: 'e',
    category: ['c'],
    ...CUSTOM,
    ...more,
  }),
  mailgun: (event, more) => ({
    id: 'e',
    event,
    timestamp: UNIX,
    recipient: TO,
    message: { headers: { 'message-id': '1@a.test' } },
    'user-variables': CUSTOM,
    ...more,
  }),
  postmark: (RecordType, more) => ({
    RecordType,
    MessageID: '<1@a.test>',
    Metadata: CUSTOM,
    [RecordType === 'Bounce' || RecordType === 'SpamComplaint' ? 'Email' : 'Recipient']: TO,
    [{ Delivery: 'DeliveredAt', Open: 'ReceivedAt', Click: 'ReceivedAt', SubscriptionChange: 'ChangedAt' }[
      RecordType
    ] ?? 'BouncedAt']: TIME,
    ...more,
  }),
  resend: (type, more) => ({
    type,
    created_at: TIME,
    data: { email_id: 'e', message_id: '<1@a.test>', to: [`Ada <${TO}>`], tags: CUSTOM, ...more },
  }),
  ses: (eventType, more) => ({
    eventType,
    mail: {
      timestamp: TIME,
      messageId: 'e',
      destination: [TO],
      commonHeaders: { messageId: '<1@a.test>' },
      tags: { 'ses:source-ip': ['192.0.2.1'], order: ['7'] },
    },
    ...more,
  }),
};

const WORDS = '550 5.1.1 No such user';
const HARD = { status: '5.1.1', diagnostic: WORDS, bounce_type: 'hard' };
const SOFT = { bounce_type: 'soft' };
const kept = (provider, types) => types.split(' ').map((type) => [provider, type, {}, `${provider}.${type}`, {}]);
const bounces = (types, ours, metadata = {}) =>
  types.split(' ').map((Type) => ['postmark', 'Bounce', { Type }, ours, metadata]);
const optedOut = (subscriptionStatus) => ({
  unsubscribeAll: false,
  topicSubscriptionStatus: [{ topicName: 'News', subscriptionStatus }],
});

test.each([
  ['sendgrid', 'delivered', { response: '250 OK' }, 'delivered', { diagnostic: '250 OK' }],
  ['sendgrid', 'deferred', { response: '400 later', attempt: '5' }, 'deferred', { diagnostic: '400 later' }],
  ['sendgrid', 'bounce', { type: 'bounce', status: '5.1.1', reason: WORDS }, 'bounced', HARD],
  ['sendgrid', 'bounce', { type: 'blocked' }, 'bounced', SOFT],
  ['sendgrid', 'spamreport', {}, 'spam', {}],
  ['sendgrid', 'open', { useragent: 'Mail' }, 'opened', {}],
  ['sendgrid', 'click', { url: 'https://a.test' }, 'clicked', {}],
  ['sendgrid', 'unsubscribe', {}, 'unsubscribed', {}],
  ['sendgrid', 'group_unsubscribe', { asm_group_id: 1 }, 'unsubscribed', {}],
  ...kept('sendgrid', 'processed dropped group_resubscribe account_status_change constructor'),

  ['mailgun', 'delivered', { 'delivery-status': { message: 'OK' } }, 'delivered', { diagnostic: 'OK' }],
  ['mailgun', 'failed', { severity: 'temporary' }, 'deferred', {}],
  [
    'mailgun',
    'failed',
    { severity: 'permanent', reason: 'bounce', 'delivery-status': { message: WORDS } },
    'bounced',
    HARD,
  ],
  ['mailgun', 'failed', { severity: 'permanent', reason: 'old' }, 'bounced', SOFT],
  ['mailgun', 'complained', {}, 'spam', {}],
  ['mailgun', 'opened', {}, 'opened', {}],
  ['mailgun', 'clicked', {}, 'clicked', {}],
  ['mailgun', 'unsubscribed', {}, 'unsubscribed', {}],
  ...kept('mailgun', 'accepted rejected stored dropped list_member_uploaded list_member_upload_error list_uploaded'),

  ['postmark', 'Delivery', { Details: 'OK' }, 'delivered', { diagnostic: 'OK' }],
  ['postmark', 'Bounce', { ID: 1, Type: 'HardBounce', Details: WORDS }, 'bounced', HARD],
  ...bounces('BadEmailAddress', 'bounced', { bounce_type: 'hard' }),
  ...bounces('SoftBounce DnsError Blocked DMARCPolicy VirusNotification', 'bounced', SOFT),
  ...bounces('Transient', 'deferred'),
  ...bounces('Unsubscribe', 'unsubscribed'),
  ...bounces('SpamComplaint', 'spam'),
  ...bounces(
    'Subscribe AutoResponder AddressChange SpamNotification OpenRelayTest Unknown ChallengeVerification',
    'postmark.Bounce',
  ),
  ...bounces('ManuallyDeactivated Unconfirmed SMTPApiError InboundError TemplateRenderingFailed', 'postmark.Bounce'),
  ['postmark', 'SpamComplaint', { Type: 'SpamComplaint' }, 'spam', {}],
  ['postmark', 'Open', {}, 'opened', {}],
  ['postmark', 'Click', {}, 'clicked', {}],
  [
    'postmark',
    'SubscriptionChange',
    { SuppressSending: true, SuppressionReason: 'ManualSuppression' },
    'unsubscribed',
    {},
  ],
  [
    'postmark',
    'SubscriptionChange',
    { SuppressSending: true, SuppressionReason: 'HardBounce' },
    'postmark.SubscriptionChange',
    {},
  ],
  ['postmark', 'SubscriptionChange', { SuppressSending: false }, 'postmark.SubscriptionChange', {}],

  ['resend', 'email.delivered', {}, 'delivered', {}],
  ['resend', 'email.delivery_delayed', {}, 'deferred', {}],
  ['resend', 'email.bounced', { bounce: { type: 'Permanent', message: WORDS } }, 'bounced', HARD],
  ['resend', 'email.bounced', { bounce: { type: 'Transient' } }, 'bounced', SOFT],
  ['resend', 'email.complained', {}, 'spam', {}],
  ['resend', 'email.opened', { tags: [{ name: 'order', value: '7' }] }, 'opened', {}],
  ['resend', 'email.clicked', {}, 'clicked', {}],
  ...kept('resend', 'email.sent email.scheduled email.received email.failed email.suppressed'),

  [
    'ses',
    'Delivery',
    { delivery: { recipients: [TO], smtpResponse: '250 ok' } },
    'delivered',
    { diagnostic: '250 ok' },
  ],
  [
    'ses',
    'DeliveryDelay',
    { deliveryDelay: { delayedRecipients: [{ emailAddress: TO, status: '4.4.1' }] } },
    'deferred',
    { status: '4.4.1' },
  ],
  [
    'ses',
    'Bounce',
    { bounce: { bounceType: 'Permanent', bouncedRecipients: [{ emailAddress: TO, diagnosticCode: WORDS }] } },
    'bounced',
    HARD,
  ],
  [
    'ses',
    undefined,
    { notificationType: 'Bounce', bounce: { bounceType: 'Transient', bouncedRecipients: [{ emailAddress: TO }] } },
    'bounced',
    SOFT,
  ],
  ['ses', 'Complaint', { complaint: { complainedRecipients: [{ emailAddress: TO }] } }, 'spam', {}],
  [
    'ses',
    'Complaint',
    { complaint: { complaintFeedbackType: 'not-spam', complainedRecipients: [{ emailAddress: TO }] } },
    'ses.Complaint',
    {},
  ],
  ['ses', 'Open', { open: {} }, 'opened', {}],
  ['ses', 'Click', { click: {} }, 'clicked', {}],
  [
    'ses',
    'Subscription',
    { subscription: { oldTopicPreferences: optedOut('OptIn'), newTopicPreferences: optedOut('OptOut') } },
    'unsubscribed',
    {},
  ],
  [
    'ses',
    'Subscription',
    { subscription: { oldTopicPreferences: optedOut('OptOut'), newTopicPreferences: optedOut('OptIn') } },
    'ses.Subscription',
    {},
  ],
  ['ses', 'Rendering Failure', {}, 'ses.Rendering_Failure', {}],
  ...kept('ses', 'Send Reject'),
])('%s: %s with %j is %s', async (provider, ownType, more, type, metadata) => {
  const original = EVENTS[provider](ownType, more);
  const [event, ...others] = await read(provider, provider === 'sendgrid' ? [original] : original);
  expect([event.event_type, event.occurred_at.toISOString(), others]).toEqual([type, TIME, []]);
  expect(event.data).toEqual({
    message_id: '<1@a.test>',
    recipient: TO,
    metadata: { provider, ...CUSTOM, ...metadata },
    provider_event: original,
  });
});

test.each(
  `contact.created contact.updated contact.deleted domain.created domain.updated domain.deleted suppression.added
  suppression.removed inbox.created inbox.updated inbox.deleted inbox.thread.created inbox.thread.folder.updated
  inbox.thread.assigned inbox.thread.unassigned inbox.thread.labels.updated inbox.email.received inbox.email.sent
  inbox.draft.created inbox.draft.updated inbox.draft.sent inbox.draft.deleted`.split(/\s+/),
)("Resend's %s, which has no recipient, is kept", async (type) => {
  expect(await read('resend', { type, data: { id: '1' } })).toMatchObject([{ event_type: `resend.${type}` }]);
});

const BOTH = [TO, 'bob@b.test'];
const listed = BOTH.map((emailAddress) => ({ emailAddress }));
const toBoth = (event) => ({ ...event, mail: { ...event.mail, destination: BOTH } });

test.each([
  ['resend', 'bounced', EVENTS.resend('email.bounced', { to: BOTH })],
  ['ses', 'opened', toBoth(EVENTS.ses('Open'))],
  ['ses', 'clicked', toBoth(EVENTS.ses('Click'))],
  ['ses', 'unsubscribed', toBoth(EVENTS.ses('Subscription'))],
  ['ses', 'spam', EVENTS.ses('Complaint', { complaint: { complainedRecipients: listed } })],
])('%s: one %s event names nobody where any of several recipients may be meant', async (provider, type, original) => {
  const events = await read(provider, original);
  expect(events).toMatchObject([{ event_type: type, data: { possible_recipients: BOTH } }]);
  expect(events[0].data).not.toHaveProperty('recipient');
});

test.each([
  ['resend', EVENTS.resend('email.sent', { to: BOTH })],
  ['ses', toBoth(EVENTS.ses('Send'))],
  ['ses', EVENTS.ses('Bounce', { bounce: { bouncedRecipients: listed } })],
])('%s: what is true of each recipient makes an event for each', async (provider, original) => {
  expect((await read(provider, original)).map(({ data }) => data.recipient)).toEqual(BOTH);
});

test("SendGrid's change of an account's status, which has no recipient, is kept", async () => {
  const change = { event: 'account_status_change', type: 'compliance_suspend', timestamp: UNIX, sg_event_id: 'e' };
  expect(await read('sendgrid', [change])).toMatchObject([{ event_type: 'sendgrid.account_status_change' }]);
});

test.each([
  ['', 'right'],
  ['wrong', 'right'],
  ['', undefined],
])("Mailgun's signature is not enough with %j in the URL, where the password is %j", async (urlPassword, password) => {
  const posted = { ...ACCOUNTS.mailgun.post({}), urlPassword };
  await expect(check('mailgun', posted, { password })).rejects.toThrow("The URL lacks the source's password.");
});

describe.each(Object.keys(ACCOUNTS))('%s', (provider) => {
  const refused = { kind: 'unauthorized' };

  test("refuses another account's request, and one with no proof", async () => {
    await expect(check(provider, OTHERS[provider].post({}))).rejects.toMatchObject(refused);
    await expect(check(provider, { headers: {}, body: Buffer.from('{}') })).rejects.toMatchObject(refused);
  });

  test('refuses every request while the source has no secret', async () => {
    const none = { secret: undefined, password: undefined, topic_arn: undefined };
    await expect(check(provider, ACCOUNTS[provider].post({}), none)).rejects.toMatchObject(refused);
  });

  test('makes valid events of any JSON', () => {
    fc.assert(
      fc.property(fc.jsonValue(), fc.constantFrom(...Object.keys(EVENTS[provider]('x'))), (junk, field) => {
        const value = { ...EVENTS[provider]('x'), [field]: junk };
        for (const { input, data } of eventsOf({ id: 's', provider }, [{ value, text: JSON.stringify(value) }])
          .events) {
          expect(input.event_type).toMatch(/^\w[\w.:/-]{0,127}$/);
          expect(JSON.parse(data).metadata.provider).toBe(provider);
        }
      }),
      { seed: 1 },
    );
  });
});

test.each([
  ['ses', 1],
  ['sendgrid', 24],
  ['mailgun', 8],
  ['resend', 28],
])('%s: a request of %i hours ago passes, and one of two days ago does not', async (provider, hours) => {
  const aged = (age) => check(provider, ACCOUNTS[provider].post({}, Date.now() - age * HOUR));
  expect((await aged(hours)).items).toHaveLength(1);
  await expect(aged(48)).rejects.toThrow('signed time');
  await expect(aged(-2)).rejects.toThrow('signed time');
});

test.each(['ses', 'sendgrid', 'resend'])('%s: a changed body is refused', async (provider) => {
  const { headers, body } = ACCOUNTS[provider].post({ to: TO });
  await expect(
    check(provider, { headers, body: Buffer.from(body.toString().replace(TO, 'eve@b.test')) }),
  ).rejects.toThrow('signature');
});

test('an unreadable item is kept, and the others keep their text', async () => {
  const good = `{"event":"open", "email":"${TO}","n":12345678901234567890,"provider":"other"}`;
  const { items } = await check('sendgrid', ACCOUNTS.sendgrid.post(`[7,${good},{"event":"bounce"}]`));
  const { events, problems } = eventsOf({ id: 's', provider: 'sendgrid' }, items);
  expect(events.map(({ input }) => input.event_type)).toEqual(['sendgrid.unreadable', 'opened', 'sendgrid.unreadable']);
  expect(events[1].data).toContain(`"provider_event":${good}`);
  expect(JSON.parse(events[1].data).metadata.provider).toBe('sendgrid');
  expect(JSON.parse(events[2].data).provider_text).toBe('{"event":"bounce"}');
  expect(problems).toEqual([expect.stringContaining('Item 1 '), expect.stringContaining('no recipient')]);
});

test('a request cannot make events without bound', async () => {
  await expect(read('sendgrid', Array(20_001).fill({ event: 'processed' }))).rejects.toMatchObject({
    kind: 'too_large',
  });
  const many = EVENTS.resend('email.sent', { to: Array(1000).fill(TO), subject: 'x'.repeat(100_000) });
  expect(await read('resend', many)).toMatchObject([{ event_type: 'resend.unreadable' }]);
});

test.each([
  `http://${SNS_HOST}/a.pem`,
  `https://${SNS_HOST}:8443/a.pem`,
  `https://${SNS_HOST}.evil.test/a.pem`,
  `https://${SNS_HOST}@evil.test/a.pem`,
  'https://sns.xx-test-2.amazonaws.com/a.pem',
  `https://${SNS_HOST}/?Action=x.pem`,
  'nonsense',
])('a certificate at %s is not fetched', async (SigningCertURL) => {
  await expect(check('ses', ACCOUNTS.ses.post({}, Date.now(), { SigningCertURL }))).rejects.toThrow('SigningCertURL');
  expect(fetched).toEqual([]);
});

test("SNS's signature counts only for the source's topic, and confirms only at SNS", async () => {
  const post = (fields) => check('ses', ACCOUNTS.ses.post({}, Date.now(), fields));
  expect((await post({ SignatureVersion: '1', Subject: 'Grüße' })).items).toHaveLength(1);
  await expect(post({ TopicArn: 'arn:aws:sns:xx-test-1:999999999999:mail' })).rejects.toThrow('TopicArn');
  await expect(
    post({ Type: 'SubscriptionConfirmation', Token: 't', SubscribeURL: 'https://evil.test/' }),
  ).rejects.toThrow('SubscribeURL');
  expect(fetched.join()).not.toContain('evil');
  expect(TOPIC_ARN.test('arn:aws:sns:s3-us-west-2:123456789012:mail')).toBe(false);
});

test("SES's mail is read from the source's own bucket alone", async () => {
  const bucket = { name: 'own', endpoint: 'https://s3.example.test', access_key_id: 'OWNKEY', secret_access_key: 's' };
  const stored = (bucketName, objectKey) =>
    check(
      'ses',
      ACCOUNTS.ses.post({ notificationType: 'Received', receipt: { action: { type: 'S3', bucketName, objectKey } } }),
      { bucket },
    );
  await expect(stored('other', 'key')).rejects.toThrow('bucketName');
  await expect(stored('own', '../other/key')).rejects.toThrow('objectKey');
  expect(String((await stored('own', 'in/key')).mail.raw)).toBe('stored');
  expect(fetched.filter((url) => !url.endsWith('.pem'))).toEqual([
    expect.stringMatching(/^https:\/\/s3.example.test\/own\/in\/key\?.*OWNKEY/),
  ]);
});

test("Mailgun's SPF field counts only where the source trusts it, and there is one", async () => {
  const spf = async (count, trust_spf_header) => {
    const mime = `${'X-Mailgun-Spf: Pass\r\n'.repeat(count)}Subject: Hi\r\n\r\nX-Mailgun-Spf: Pass\r\n`;
    return (
      await check('mailgun', urlEncoded({ ...ACCOUNTS.mailgun.signature(), 'body-mime': mime }), { trust_spf_header })
    ).mail.spf;
  };
  expect([await spf(1, true), await spf(1, false), await spf(2, true), await spf(0, true)]).toEqual([
    'pass',
    undefined,
    undefined,
    undefined,
  ]);
});

test("SendGrid's mail needs the password, and the raw message", async () => {
  const post = (fields, password) => check('sendgrid', multipart(fields, basic(password)), { password: 'right' });
  await expect(post({ email: 'x' }, 'wrong')).rejects.toMatchObject({ kind: 'unauthorized' });
  await expect(post({ text: 'x' }, 'right')).rejects.toThrow('raw, full MIME');
});

test.each([multipart, urlEncoded])('%p: a form gives back any bytes', async (encode) => {
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 300, size: 'max' }), async (bytes) => {
      const form = await readForm(requestOf(encode({ a: 'b c', mail: Buffer.from(bytes), z: '' })));
      expect([form.text('a'), await form.bytes('mail')]).toEqual(['b c', Buffer.from(bytes)]);
    }),
    { seed: 1 },
  );
});

test.each([multipart, urlEncoded])("%p: Mailgun's message is decoded only after its signature", async (encode) => {
  const decode = jest.spyOn(Form.prototype, 'bytes');
  // The shifts put the end of a slice at each place in an escape.
  for (const start of ['', 'a', 'ab']) {
    const raw = Buffer.concat([Buffer.from(start), Buffer.alloc(300_000, 0xe9)]);
    const post = ({ signature }) => check('mailgun', encode({ 'body-mime': raw, ...signature() }));
    await expect(post(OTHERS.mailgun)).rejects.toMatchObject({ kind: 'unauthorized' });
    expect(decode).not.toHaveBeenCalled();
    expect((await post(ACCOUNTS.mailgun)).mail.raw.equals(raw)).toBe(true);
    decode.mockClear();
  }
  decode.mockRestore();
  await expect(check('mailgun', encode({ token: 'a'.repeat(600_000) }))).rejects.toThrow('token: is over');
});

test('a multipart form that is cut short is refused', async () => {
  const { headers, body } = multipart({ email: 'x'.repeat(200) });
  for (const length of [0, 20, 150])
    await expect(readForm(requestOf({ headers, body: body.subarray(0, length) }))).rejects.toMatchObject({
      kind: 'malformed',
    });
});
