import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { Catalog } from '@postern/catalog';
import {
  dmarcResult,
  emailMatchSchema,
  emailSchema,
  factsOf,
  line,
  nameSchemas,
  Refusal,
  type RouteResult,
} from '@postern/domain';
import { MailReader } from '@postern/mail';
import { Settings } from '@postern/runtime';
import { z } from 'zod';
import { addressesIn, sampleMessage } from './sample-message';

/** For each route. With all of them, the answer for 10,000 routes could take hundreds of megabytes. */
const NAMED_RECIPIENTS = 3;

const address = z.string().trim().pipe(line(320));
const MAX_TO = 100;
const MAX_HEADERS = 1000;

/** They are counted first, because checking each of the 70,000 that fit in a body would hold up other tenants. */
const headerFields = z.preprocess(
  (given, context) => {
    if (typeof given === 'object' && !Array.isArray(given) && Object.keys(given ?? {}).length > MAX_HEADERS)
      context.addIssue('takes at most 1,000 headers. Give a longer header as raw.');
    return given;
  },
  z.record(z.string(), z.string().max(2000)).meta({ maxProperties: MAX_HEADERS }),
);

export const dryRunInput = z.strictObject({
  to: z.union([z.array(address).min(1).max(MAX_TO), address]).describe('The recipients, with or without names.'),
  from: address.optional().describe('The sender, with or without a name. Leave it out for the null sender.'),
  raw: z.string().optional().describe('A whole message, or some of its header. The fields below take precedence.'),
  subject: z.string().max(2000).optional(),
  headers: headerFields.optional(),
  has_attachments: z.boolean().optional(),
  is_spam: z.boolean().optional(),
  dmarc: dmarcResult.optional(),
  automatic: emailSchema.shape.automatic,
});

export const dryRunView = z.object({
  recipients: z.array(z.object({ address: z.string(), accepted: z.boolean(), detail: z.string() })),
  routes: z.array(
    z.object({
      id: z.string(),
      name: z.string(),
      result: z.enum(['matched', 'not_matched', 'stopped']),
      failed: z.array(z.string()).describe('The fields of match that do not hold.'),
      detail: z.string(),
    }),
  ),
  webhooks: z.array(emailMatchSchema),
  lifecycle: z.boolean(),
  blocked: z.array(z.string()).describe('The recipients for whom a route blocks the message.'),
});

nameSchemas({ RouteDryRunInput: dryRunInput, RouteDryRun: dryRunView });

export type DryRunInput = z.output<typeof dryRunInput>;

/** Says what would happen to a message, by the router's own rules. Nothing is stored or sent. */
@Injectable()
export class DryRun implements OnApplicationShutdown {
  private readonly reader: MailReader;

  constructor(
    settings: Settings,
    private readonly catalog: Catalog,
  ) {
    this.reader = new MailReader({ dnsServers: settings.values.dns_servers, rspamdUrl: settings.values.rspamd_url });
  }

  async run(tenantId: string, input: DryRunInput): Promise<z.output<typeof dryRunView>> {
    const { to: written, from: author, raw, subject, headers, ...given } = input;
    const to = [written].flat().flatMap(addressesIn);
    if (to.length === 0 || to.length > MAX_TO) throw new Refusal('invalid', `to: must have 1 to ${MAX_TO} addresses.`);
    const [from] = addressesIn(author ?? '');
    const message = sampleMessage({ to: [written].flat(), from: author, subject, headers, raw });
    const facts = { ...factsOf(from, await this.reader.read({ raw: message, from, to, tenantId })), ...given };
    await this.catalog.demandFresh();
    const routing = this.catalog.routing(tenantId);
    const judge = async (recipient: string) => {
      const refused = (detail: string) => ({ address: recipient, accepted: false, detail });
      if (this.catalog.ownerOfAddress(recipient) !== tenantId)
        return refused('Its domain is not verified for this tenant.');
      if (await routing.refuses(recipient, from)) return refused('A route blocks it.');
      if (!(await routing.takes(recipient))) return refused('No route covers it.');
      return { address: recipient, accepted: true, detail: 'It is taken.' };
    };
    const recipients = [];
    for (const recipient of to) recipients.push(await judge(recipient));
    const taken = recipients.filter(({ accepted }) => accepted).map((recipient) => recipient.address);
    // With nobody taken, the routes are still judged, so that they can be tried before the domain is verified.
    const forAll = await routing.decide(to, facts);
    const isPart = taken.length > 0 && taken.length < to.length;
    const { results, matches, lifecycle } = isPart ? await routing.decide(taken, facts) : forAll;
    return {
      recipients,
      blocked: to.filter((recipient) => !forAll.unblocked.includes(recipient)),
      routes: results.map(explain),
      webhooks: taken.length > 0 ? matches : [],
      lifecycle: lifecycle && taken.length > 0,
    };
  }

  onApplicationShutdown(): Promise<void> {
    return this.reader.close();
  }
}

function explain({ route: { id, name, blocks }, result, failed, recipients }: RouteResult) {
  const others = recipients.length - NAMED_RECIPIENTS;
  const named = recipients.slice(0, NAMED_RECIPIENTS).join(', ') + (others > 0 ? ` and ${others} more` : '');
  const details = {
    matched: `It ${blocks ? 'blocks the message' : 'runs'} for ${named}.`,
    not_matched: `The message does not fit its ${failed.join(', ')}.`,
    stopped: 'It fits, but another route blocks the message or stops first.',
  };
  return { id, name, result, failed, detail: details[result] };
}
