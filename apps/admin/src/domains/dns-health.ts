import { Unavailable } from '@postern/domain';
import { type DnsCheck, type DnsHealth, type DnsRecord, type Finding, txtRecord } from './dns-check';
import { DnsInquiry } from './dns-inquiry';
import { checkMx } from './dns-mx';
import { checkDkim, checkDmarc, checkSpf } from './dns-sending';

export { type DnsHealth, dnsHealthSchema, dnsRecordSchema } from './dns-check';

/** Room for one lost packet, while a person waits. */
const DEADLINE_MS = 4000;

/** The record by which a tenant proves that a domain is theirs. */
export function proofRecord(domain: string, token: string): { type: 'TXT'; name: string; value: string } {
  return { type: 'TXT', name: `_postern.${domain}`, value: `postern-verification=${token}` };
}

/** What DNS says about a domain, which is given in lower-case ASCII. */
export class DomainDns {
  private readonly mailHost: string;
  private readonly asking: { servers?: string[]; deadlineMs: number };

  constructor(options: { servers?: string[]; mailHost: string; deadlineMs?: number }) {
    this.mailHost = options.mailHost.toLowerCase().replace(/\.$/, '');
    this.asking = { servers: options.servers, deadlineMs: options.deadlineMs ?? DEADLINE_MS };
  }

  /** Throws Unavailable if DNS does not answer, since the proof may be there. */
  async hasProof(domain: string, token: string): Promise<boolean> {
    const { name, value } = proofRecord(domain, token);
    const found = await DnsInquiry.run(this.asking, (dns) => dns.txt(name));
    // Some DNS consoles keep the quotes that people paste.
    return found.includes(value) || found.includes(`"${value}"`);
  }

  health(domain: string, dkimSelector?: string): Promise<DnsHealth> {
    return DnsInquiry.run(this.asking, async (dns) => {
      // The suggestions are the mild forms: pasted on a domain that does send mail, the strict ones would bounce it.
      const [mx, spf, dkim, dmarc] = await Promise.all([
        report(checkMx(dns, domain, this.mailHost), { type: 'MX', name: domain, value: this.mailHost, priority: 10 }),
        report(checkSpf(dns, domain), txtRecord(domain, 'v=spf1 ~all')),
        report(checkDkim(dns, domain, dkimSelector), txtRecord(`*._domainkey.${domain}`, 'v=DKIM1; p=')),
        report(checkDmarc(dns, domain), txtRecord(`_dmarc.${domain}`, 'v=DMARC1; p=none')),
      ]);
      return { mx, spf, dkim, dmarc };
    });
  }
}

async function report(finding: Promise<Finding>, record: DnsRecord): Promise<DnsCheck> {
  try {
    return { record, ...(await finding) };
  } catch (error) {
    if (!(error instanceof Unavailable)) throw error;
    return { status: 'dns_error', found: [], detail: `${error.message}. Try again before changing anything.`, record };
  }
}
