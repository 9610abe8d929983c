import { isIPv4, isIPv6 } from 'node:net';

/** The grammar of RFC 7208, section 12. The letters c, r and t are only for the text of an explanation. */
const MACRO = /%(?:[%_-]|\{[slodiphv](?:0*[1-9]\d*)?r?[.+,/_=-]*\})/gi;
const MODIFIER = /^([a-z][\w.-]*)=(.*)$/is;
const MECHANISM = /^[-+~?]?([a-z\d]*)(.*)$/is;
const PREFIX_4 = /\/(?:3[0-2]|[12]?\d)$/;
const PREFIX_6 = /\/(?:12[0-8]|1[01]\d|[1-9]?\d)$/;
const SECOND_PREFIX = new RegExp(`/${PREFIX_6.source}`);
/** Stands for a macro. A record with this character of its own is refused first. */
const EXPANDED = '\0';

function isDomain(text: string): boolean {
  const plain = text.replace(MACRO, EXPANDED);
  if (plain.includes('%')) return false;
  const last = /\.([a-z\d-]+)\.?$/i.exec(plain)?.[1] ?? '';
  return plain.endsWith(EXPANDED) || (/\D/.test(last) && !/^-|-$/.test(last));
}

const after = (isValid: (value: string) => boolean) => (rest: string) => rest.startsWith(':') && isValid(rest.slice(1));
const isTarget = after(isDomain);
const isOptionalTarget = (rest: string) => rest === '' || isTarget(rest);
const isNetworkTarget = (rest: string) => isOptionalTarget(rest.replace(SECOND_PREFIX, '').replace(PREFIX_4, ''));

/** What may follow each mechanism's name. */
const MECHANISMS = new Map(
  Object.entries({
    all: (rest: string) => rest === '',
    include: isTarget,
    exists: isTarget,
    ptr: isOptionalTarget,
    a: isNetworkTarget,
    mx: isNetworkTarget,
    ip4: after((value) => isIPv4(value.replace(PREFIX_4, ''))),
    ip6: after((value) => !value.includes('%') && isIPv6(value.replace(PREFIX_6, ''))),
  }),
);

export const modifierOf = (term: string): string | undefined => MODIFIER.exec(term)?.[1]?.toLowerCase();

function isTerm(term: string): boolean {
  const modifier = modifierOf(term);
  const value = term.slice(term.indexOf('=') + 1);
  if (modifier === 'exp' || modifier === 'redirect') return isDomain(value);
  if (modifier) return !value.replace(MACRO, '').includes('%');
  const [, name = '', rest = ''] = MECHANISM.exec(term) ?? [];
  return MECHANISMS.get(name.toLowerCase())?.(rest) ?? false;
}

/** A mistake in any term counts, also in one that the evaluation would not reach (section 4.6). */
export function areWellFormed(terms: string[]): boolean {
  const isOnce = (modifier: string) => terms.filter((term) => modifierOf(term) === modifier).length <= 1;
  return terms.every((term) => /^[!-~]+$/.test(term) && isTerm(term)) && isOnce('exp') && isOnce('redirect');
}
