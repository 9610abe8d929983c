import { compile } from 'html-to-text';
import libmime from 'libmime';
import type { Content } from '../types';
import { cut, oneLine, withoutEmpty, storable } from '../strings';
import { type Part, textOf } from './parts';

const PREVIEW_LENGTH = 500;
/** Markup and flowed text cost many times their size to convert, so only this much is. */
const CONVERTED_LENGTH = 512 * 1024;
/** Newsletters fill an inbox's preview with invisible characters. One alone may be part of a word or an emoji. */
const PADDING = /(?:\s|\u00ad|\u034f|[\u200b\u200c]){2,}/g;
const HEADINGS = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];

const htmlToText = compile({
  wordwrap: false,
  limits: { maxDepth: 200, ellipsis: '' },
  selectors: [
    { selector: 'a', options: { ignoreHref: true } },
    // Gmail's button for indenting makes this, and it holds the writer's own words.
    ...['0 0 0 40px', '0px 0px 0px 40px'].map((it) => ({ selector: `blockquote[style*="${it}"]`, format: 'block' })),
    ...['img', 'hr', 'title'].map((selector) => ({ selector, format: 'skip' })),
    ...['td', 'th'].map((selector) => ({ selector, format: 'block', options: { leadingLineBreaks: 1 } })),
    ...HEADINGS.map((selector) => ({ selector, options: { uppercase: false } })),
  ],
});

export function readBody(parts: Part[]): Pick<Content, 'body' | 'text'> {
  const joined = (type: string) => {
    const pieces = parts.filter((part) => part.type === type).map(unflowed);
    return pieces.filter((piece) => /\S/.test(piece)).join('\n');
  };
  const text = joined('text/plain');
  const html = joined('text/html');
  const plain = text || (html && textOfHtml(html));
  return {
    body: withoutEmpty({ text_preview: preview(plain), has_text: text !== '', has_html: html !== '' }),
    text: withoutEmpty({ text, html, plain }),
  };
}

function unflowed(part: Part): string {
  const text = textOf(part);
  return part.node.flowed && text.length <= CONVERTED_LENGTH ? libmime.decodeFlowed(text, part.node.delSp) : text;
}

function textOfHtml(html: string): string {
  // An embedded image could fill the converted length before the first word.
  const start = html.slice(0, 16 * CONVERTED_LENGTH).replace(/;base64,[\w+/=\s]+/g, '');
  return storable(htmlToText(start.slice(0, CONVERTED_LENGTH)));
}

function preview(plain: string): string {
  const start = cut(plain.trimStart(), 20 * PREVIEW_LENGTH);
  return cut(oneLine(start.replace(PADDING, ' ')), PREVIEW_LENGTH).trimEnd();
}
