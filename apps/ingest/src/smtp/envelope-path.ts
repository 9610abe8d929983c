/** RFC 5321 allows 254 characters, but forwarders and bounce trackers write longer ones. */
const MAX_ADDRESS_LENGTH = 512;

const QUOTED = String.raw`"(?:[^"\\]|\\.)*"`;
/** `<path>`, `Name <path>` or `<Name <path>>`, then the parameters. */
const BRACKETED = new RegExp(String.raw`^(?:(?:${QUOTED}|[^">@=])*?)<((?:${QUOTED}|[^"<>])*)>>?(.*)$`, 'su');
const BARE = new RegExp(String.raw`^((?:${QUOTED}|[^"<>\s])+)(\s.*)?$`, 'su');
const SOURCE_ROUTE = /^@[^\s:"]+:/;
const PLAIN = String.raw`[^\s"<>@\\]+`;
const MAILBOX = new RegExp(String.raw`^(${QUOTED}|${PLAIN})(?:@(\[[\w:.]+\]|${PLAIN}))?$`, 'u');
const NEEDS_NO_QUOTES = /^"([^\s"<>@\\(),:;[\]]+)"$/u;
/** Control characters, and the invisible ones that make one address look like another. */
const UNSAFE = /[\p{Cc}\u200B\u2028\u2029\u2060\uFEFF]/u;

/**
 * Reads what follows `MAIL FROM:` or `RCPT TO:`, as leniently as senders write it. The address keeps its case and its
 * domain's spelling. It is empty for the null sender, and may lack a domain.
 */
export function parsePath(text: string): { address: string; parameters: string } | undefined {
  const [, path, parameters = ''] = BRACKETED.exec(text.trim()) ?? BARE.exec(text.trim()) ?? [];
  if (path === undefined || path.length > MAX_ADDRESS_LENGTH || UNSAFE.test(path)) return undefined;
  if (path.trim() === '') return { address: '', parameters };

  const [, local, domain] = MAILBOX.exec(path.trim().replace(SOURCE_ROUTE, '')) ?? [];
  if (local === undefined || (domain !== undefined && /^\.|\.\./.test(domain))) return undefined;
  const user = local.replace(NEEDS_NO_QUOTES, '$1');
  return { address: domain === undefined ? user : `${user}@${domain.replace(/\.$/, '')}`, parameters };
}
