import { ANSWER_OPENING, ANSWERS_INSIDE, CLOSING, GREETING } from './wording';
import type { Writer } from './writer';

/** As in "[Mina] Blue", "MT: Blue" and "MT> Blue", at the start of a line or of a sentence. */
const TAGS = /(?:^|(?<=[.?؟？] ))(?:[[(<]([^[\]()<>]{1,40})[\])>]|([^:>.?]{1,40})[:>])/g;
/** An arrow, initials in brackets, or words in capitals. */
const MARKED = /^(?:[-=]{1,2}>|>>|[→➔⇒]|\[\p{Lu}{2,3}\]|\p{Lu}{3}[\p{Lu}\d ,]*[.!]?$)/u;
const QUESTION = /[?؟](?= |$)|？/;
const SHORT_ANSWER_WORDS = 4;

/**
 * Says whether the writer may have typed into the earlier message, whose lines are given without their quotation marks.
 * `reply` is what stands outside that message.
 */
export function hasAnswersInside(reply: string, earlier: string[], writer: Writer): boolean {
  if (ANSWERS_INSIDE.test(reply) || isOnlyCourtesy(reply, writer)) return true;
  const lines = earlier.filter(Boolean);
  const isTagged = (line: string) =>
    [...line.matchAll(TAGS)].some(([, inBrackets, label]) => writer.isName(inBrackets ?? label ?? ''));
  const answers = lines.flatMap((line, index) => textAfterQuestion(line, lines[index + 1]) ?? []);
  // One short line after a question is usually the asker's own, as in "Need help? Call us."
  const short = answers.filter((answer) => answer.split(' ').length <= SHORT_ANSWER_WORDS && !CLOSING.test(answer));
  return lines.some(isTagged) || answers.some((it) => MARKED.test(it) || ANSWER_OPENING.test(it)) || short.length > 1;
}

/** A greeting with no message after it shows that the message is somewhere else. */
function isOnlyCourtesy(reply: string, writer: Writer): boolean {
  const [first = '', ...others] = reply.split('\n').map((line) => line.trim());
  return GREETING.test(first) && others.every((line) => !line || CLOSING.test(line) || writer.isName(line));
}

function textAfterQuestion(line: string, next = ''): string | undefined {
  const end = line.search(QUESTION);
  if (end < 0) return undefined;
  const text = line.slice(end + 1).trim() || next;
  return text && !QUESTION.test(text) ? text : undefined;
}
