import type { EmailText } from '@postern/domain';
import { classify } from '../lifecycle/classify';
import type { BodyText, Content, Field, Message } from '../types';
import { stripReply } from '../replies/strip-reply';
import { withoutEmpty } from '../strings';
import { Unwrapper } from '../wrappers/unwrap';
import { bodyParts, isFile, readAttachments } from './attachments';
import { readBody } from './body';
import { decodeWords } from './charsets';
import { mailboxesIn, readHeaders } from './headers';
import { splitMessage } from './parts';

export interface Parsed extends Content {
  /** Every address in From, where `headers` has only the first. */
  authors: string[];
}

export async function readContent({ raw, from, helo }: Pick<Message, 'raw' | 'from' | 'helo'>): Promise<Parsed> {
  const { fields: encoded, ...structure } = await splitMessage(raw);
  const unwrapper = new Unwrapper(structure.parts);
  const parts = await unwrapper.unwrap();
  const error = structure.error ?? unwrapper.error;
  const headers = readHeaders(encoded);
  const fields = encoded.map(([name, value]): Field => [name, decodeWords(value)]);
  const { body, text: texts } = readBody(bodyParts(parts));
  const text = withoutEmpty({ ...texts, author: headers.from });
  const { plain = '' } = text;
  const attachments = readAttachments(parts.filter(isFile));
  // Over HTTP the sender may simply not have been given, but then neither is the HELO name.
  const hasNullSender = !from && !!helo;
  const { automatic, reports } = classify({ sender: from, hasNullSender, headers, fields, parts, plain });
  const authors = mailboxesIn(encoded, 'from').map(({ address }) => address);
  return withoutEmpty({ headers, authors, fields, body, text, attachments, automatic, reports, parse_error: error });
}

/** The text as an email's page shows it. The reply is stripped only when someone asks for it. */
export function shownText({ plain = '', author, ...text }: BodyText): EmailText {
  return withoutEmpty({ ...text, stripped_reply: stripReply(plain, author) });
}
