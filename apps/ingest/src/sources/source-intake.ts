import { Injectable } from '@nestjs/common';
import { asId, LARGE_BODY_BYTES, parsingTurns } from '@postern/api';
import { Catalog, OptionalVault } from '@postern/catalog';
import type { SourceRow } from '@postern/database';
import {
  line,
  MAX_RECIPIENTS,
  OverQuota,
  Refusal,
  type SourceRequestRecord,
  storable,
  type TokenClaim,
  Unavailable,
} from '@postern/domain';
import { eventsOf, isForm, type ProviderMail, type ProviderRequest, PROVIDERS, type Services } from '@postern/sources';
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { EmailIntake } from '../emails/email-intake';
import { Recipients } from '../emails/recipients';
import { EventIntake } from '../events/event-intake';
import { BodyBudget, type BodyLease } from './body-budget';
import { ProviderClient } from './provider-client';
import { RequestHistory } from './request-history';
import { TokenClaims } from './token-claims';

/** SendGrid's batches, the largest, have up to 768 KB. */
const MAX_JSON_BYTES = 4 * 1024 * 1024;
/** Mailgun takes messages of 25 MB, and URL encoding can triple that. */
const MAX_FORM_BYTES = 80 * 1024 * 1024;
const envelopeAddress = line(320);

export type Outcome = Pick<SourceRequestRecord, 'detail' | 'event_count' | 'email_id' | 'problems'>;

const NOTHING: Outcome = { detail: null, event_count: 0, email_id: null, problems: [] };

/** Has a provider's request checked, and makes its events or its mail durable. */
@Injectable()
export class SourceIntake {
  private readonly budget = new BodyBudget();

  constructor(
    private readonly catalog: Catalog,
    private readonly vault: OptionalVault,
    private readonly events: EventIntake,
    private readonly emails: EmailIntake,
    private readonly recipients: Recipients,
    private readonly client: ProviderClient,
    private readonly tokens: TokenClaims,
    private readonly history: RequestHistory,
  ) {}

  /** `name` is the source's id. Some providers' URLs have a dot and the password after it. */
  async receive(name: string, request: IncomingMessage): Promise<Outcome> {
    const [first, ...rest] = name.trim().split('.');
    const id = asId(first);
    const source = await this.catalog.find(
      () => this.catalog.sources.get(id),
      ({ tenant_id }) => tenant_id,
    );
    if (!source) throw new Refusal('not_found', `id: there is no source ${id}.`);
    const record = { source_id: id, received_at: new Date() };
    const lease = this.budget.lease(source.tenant_id);
    try {
      const outcome = await this.take(source, request, lease, rest.join('.'));
      this.history.add({ ...record, ...outcome, accepted: true });
      return outcome;
    } catch (error) {
      this.history.add({ ...record, ...NOTHING, accepted: false, detail: reasonOf(error) });
      throw error;
    } finally {
      lease.release();
    }
  }

  private async take(
    source: SourceRow,
    request: IncomingMessage,
    lease: BodyLease,
    urlPassword: string,
  ): Promise<Outcome> {
    const provider = PROVIDERS[source.provider];
    let uncheckedToken: TokenClaim | undefined;
    const services: Services = {
      download: (url, maxBytes) => this.client.download(url, maxBytes, lease),
      certificate: (url) => this.client.certificate(source.tenant_id, url, lease),
      claimToken: async (signed) => {
        const { isFirstBody, unchecked } = await this.tokens.claim(source.tenant_id, signed);
        uncheckedToken = unchecked;
        return isFirstBody;
      },
    };
    const isMail = provider.hasMailUrl && isForm(request.headers['content-type'] ?? '');
    const maxBytes = isMail ? MAX_FORM_BYTES : (provider.maxJsonBytes ?? MAX_JSON_BYTES);
    const settings = this.vault.require().openSource(source);
    const posted = { ...readerOf(source.tenant_id, request, maxBytes, lease), urlPassword };
    const { items = [], mail, note } = await provider.check(posted, settings, services);
    if (mail) return this.takeMail(source, mail);
    const { events, problems } = eventsOf(source, items);
    if (events.length > 0) await this.events.publishChecked(source.tenant_id, events, uncheckedToken);
    return { ...NOTHING, detail: note ?? null, event_count: events.length, problems };
  }

  private async takeMail(
    { id, tenant_id }: SourceRow,
    { raw, from, to, ip, spf, id: mailId = '' }: ProviderMail,
  ): Promise<Outcome> {
    if (to.length > MAX_RECIPIENTS) throw new Refusal('invalid', 'The envelope has over 1,000 recipients.');
    const owners = await Promise.all(
      to.map(
        async (address) => envelopeAddress.safeParse(address).success && this.recipients.tenantOf(address, tenant_id),
      ),
    );
    const taken = to.filter((_, at) => owners[at]);
    const problems = to
      .filter((_, at) => !owners[at])
      .map(
        (address) =>
          `Mail for ${address.slice(0, 320)} is not taken: it needs a verified domain of this tenant, and a route.`,
      );
    if (taken.length === 0) throw new Refusal('invalid', problems[0] ?? 'The envelope has no recipient.');
    const email_id = await this.emails.accept({
      content: Readable.from([raw]),
      from: from && storable(from.slice(0, 320)),
      to: taken,
      ip,
      spf,
      tenantId: tenant_id,
      // With this, a retry is a repeat even for a message that has no Message-ID.
      callId: `${id} ${mailId}`,
    });
    return { ...NOTHING, email_id, problems };
  }
}

function readerOf(tenantId: string, request: IncomingMessage, maxBytes: number, lease: BodyLease): ProviderRequest {
  return {
    header: (name) => request.headers[name.toLowerCase()]?.toString() ?? '',
    body: async () => {
      const body = await lease.read(request, maxBytes).catch((error: unknown) => {
        if (error instanceof Refusal || error instanceof Unavailable) throw error;
        throw new Refusal('malformed', 'The body was cut off before its end.');
      });
      // The provider parses the body as soon as this resolves, which is within the turn.
      if (body.length > LARGE_BODY_BYTES) await parsingTurns.turnOf(tenantId, body.length);
      return body;
    },
  };
}

/** The tenant reads this, so it leaves out the causes that only the operator's log may show. */
function reasonOf(error: unknown): string {
  if (error instanceof Refusal || error instanceof OverQuota) return error.message;
  if (error instanceof Unavailable) return `${error.what} is unavailable. The provider was asked to try again.`;
  return 'Postern failed on this request. Its log has the cause.';
}
