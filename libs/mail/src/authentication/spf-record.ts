import expandMacros from 'mailauth/lib/spf/macro';
import { areWellFormed, modifierOf } from './spf-syntax';

/** What the macros in one SPF record stand for. */
export interface SpfContext {
  /** The domain whose record it is, which inside `include` and `redirect` is not the sender's. */
  domain: string;
  helo: string;
  /** The client's confirmed reverse name. */
  clientName: () => Promise<string | undefined>;
}

const MACRO = /%[%_-]|%\{([dp])([^}]*)\}/gi;
/** The library gives `permerror` for this, where it would pass over some mistakes. */
const MALFORMED = 'v=spf1 malformed';
const HOST_NAME = /\.[a-z][a-z\d-]*$/i;

/** Rewrites the terms that the library reads wrongly into equal ones that it reads rightly (RFC 7208). */
export async function correctedRecord(record: string, { domain, helo, clientName }: SpfContext): Promise<string> {
  if (!/^v=spf1 /i.test(record)) return record;
  const terms = record.split(' ').filter(Boolean);
  if (!areWellFormed(terms.slice(1))) return MALFORMED;
  const client = /%\{p/i.test(record) ? await clientName() : undefined;
  const expand = (macro: string, letter?: string, transformers = '') => {
    if (!letter) return macro;
    const value = letter.toLowerCase() === 'd' ? domain : (client ?? 'unknown');
    return expandMacros(`%{d${transformers.toLowerCase()}}`, { sender: `@${value}` })
      .replaceAll('%', '%%')
      .replaceAll(' ', '%_');
  };
  return (
    terms
      // No other modifier changes the result, and the library refuses an empty one.
      .filter((term, index) => index === 0 || (modifierOf(term) ?? 'redirect') === 'redirect')
      // A HELO name that is no domain matches nothing, and is no error of the record's.
      .filter((term) => HOST_NAME.test(helo) || !/^[-+~?]?(?:a|mx|exists):%\{h\}(?:\/|$)/i.test(term))
      .map((term) => term.replace(/^[-+~?]?ptr$/i, '$&:%{d}').replace(MACRO, expand))
      // The library refuses a target whose last label has a capital letter.
      .map((term) => (/^redirect=/i.test(term) ? term.replace(/\.[a-z\d-]+\.?$/i, (end) => end.toLowerCase()) : term))
      .join(' ')
  );
}
