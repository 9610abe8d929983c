import type { DMARCResult, DNSResolver } from 'mailauth';
import { dmarc } from 'mailauth/lib/dmarc';
import { type Check, domainOf } from './sender';

/** What the author's domain publishes. Without a `record` there is nothing to apply, and `result` says why. */
export interface Policy {
  domain: string;
  result: string;
  record?: DMARCResult;
}

export async function fetchPolicy(authors: string[], resolver: DNSResolver): Promise<Policy> {
  const [domain = '', ...others] = new Set(authors.filter((address) => address.includes('@')).map(domainOf));
  // A mail program could show one author while another is the one that passes.
  if (others.length) return { domain, result: 'permerror' };
  const found = domain && (await dmarc({ headerFrom: domain, resolver }));
  if (!found) return { domain, result: 'none' };
  return { domain, result: found.status.result, record: found.rr ? found : undefined };
}

export async function applyPolicy(policy: Policy, spf: Check, dkim: Check[], resolver: DNSResolver): Promise<string> {
  const { domain: author, record } = policy;
  if (!record) return policy.result;
  const aligned = async (result: string) => {
    // Strict alignment is applied here, as the library falls back from it to relaxed.
    const domains = (checks: Check[], strict: boolean) =>
      checks.filter((check) => check.result === result && (!strict || check.domain === author)).map((c) => c.domain);
    const all = [...domains([spf], record.alignment.spf.strict), ...domains(dkim, record.alignment.dkim.strict)];
    if (!all.length || all.includes(author)) return all.length > 0;
    const verdict = await dmarc({ headerFrom: author, spfDomains: all, resolver });
    return verdict && verdict.status.result === 'pass';
  };
  if (await aligned('pass')) return 'pass';
  return (await aligned('temperror')) ? 'temperror' : 'fail';
}
