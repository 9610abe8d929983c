import { domainToASCII, domainToUnicode } from 'node:url';

const HOST_NAME = /^(?=.{1,253}$)([a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?\.)*[a-z]([a-z0-9-]{0,61}[a-z0-9])?$/;

/** The one spelling under which a domain is stored: lower case, ASCII, no final dot. */
export function canonicalDomain(name: string): string | undefined {
  if (/[/\\?#]/.test(name)) return undefined;
  const ascii = domainToASCII(name.trim()).replace(/\.$/, '');
  return HOST_NAME.test(ascii) ? ascii : undefined;
}

export interface Address {
  /** Lower case, with its plus tag. */
  local: string;
  /** The local part before any plus tag. */
  mailbox: string;
  tag?: string;
  domain?: string;
}

export function parseAddress(address: string): Address {
  const at = address.lastIndexOf('@');
  const local = (at < 0 ? address : address.slice(0, at)).normalize().replace(/^"(.*)"$/, '$1');
  const [, mailbox = local, tag] = /^([^+]+)\+(.*)$/.exec(local) ?? [];
  return {
    local: local.toLowerCase(),
    mailbox: mailbox.toLowerCase(),
    tag: tag === '' ? undefined : tag,
    domain: at < 0 ? undefined : canonicalDomain(address.slice(at + 1)),
  };
}

export function canonicalAddress(address: string): string {
  const { local, domain } = parseAddress(address);
  return domain ? `${local}@${domain}` : address.toLowerCase();
}

/** Each way to write the address that a pattern may have in mind: with or without its tag, in ASCII or Unicode. */
export function spellingsOf(address: string): string[] {
  const { local, mailbox, domain } = parseAddress(address);
  if (!domain) return [address.toLowerCase()];
  const hosts = [domain, domainToUnicode(domain)];
  return [...new Set(hosts.flatMap((host) => [`${local}@${host}`, `${mailbox}@${host}`]))];
}
