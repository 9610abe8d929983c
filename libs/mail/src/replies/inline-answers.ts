import { ANSWER_OPENING, ANSWERS_INSIDE, CLOSING, GREETING } from './wording';
import type { Writer } from './writer';

/** As in "[Mina] Blue", "MT: Blue" and "MT> Blue", at the start of a line or of a sentence. */
const TAGS = /(?:^|(?<=[.?؟？] ))(?:[[(<]([^[\]()<>]{1,40})[\])>]|([^:>.?]{1,40})[:>])/g;
/** An arrow, initials in brackets, or words in capitals. */
const MARKED = /^(?:[-=]{1,2}>|>>|[→➔⇒]|\[\p{Lu}{2,3}\]|\p{Lu}{3}[\p{Lu}\d ,]*[.!]?$)/u;
const QUESTION = /[?؟](?= |$)|？/;
const SHORT_ANSWER_WORDS = 4;
/** A question's line goes on with one word, or with a few that are no sentence, as in "Which colour? dark blue". */
const TERSE_ANSWER = /(?:[?؟] |？)([\p{L}\p{M}\p{N}:-]+\.?|(?:[\p{L}\p{M}\p{N}:,-]+ ){1,3}[\p{L}\p{M}\p{N}:-]+)$/u;
/** A line that is longer may have been wrapped in the middle of the asker's next sentence. */
const UNWRAPPED_LENGTH = 55;

/**
 * Says whether the writer may have typed into the earlier message, whose lines are given without their quotation marks.
 * `reply` is what stands outside that message.
 */
export function hasAnswersInside(reply: string, earlier: string[], writer: Writer): boolean {
  if (ANSWERS_INSIDE.test(reply) || isOnlyCourtesy(reply, writer)) return true;
  const lines = earlier.filter(Boolean);
  const isTagged = (line: string) =>
    [...line.matchAll(TAGS)].some(([, inBrackets, label]) => writer.isName(inBrackets ?? label ?? ''));
  if (lines.some((line) => isTagged(line) || hasTerseAnswer(line))) return true;
  const answers = lines.flatMap((line, index) => textAfterQuestion(line, lines[index + 1]) ?? []);
  // One short sentence after a question is usually the asker's own, as in "Need help? Call us."
  const short = answers.filter((answer) => answer.split(' ').length <= SHORT_ANSWER_WORDS && !CLOSING.test(answer));
  return answers.some((it) => MARKED.test(it) || ANSWER_OPENING.test(it)) || short.length > 1;
}

function hasTerseAnswer(line: string): boolean {
  const answer = line.length <= UNWRAPPED_LENGTH ? TERSE_ANSWER.exec(line)?.[1] : undefined;
  return answer !== undefined && !CLOSING.test(answer.replace(/\.?$/, ','));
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
