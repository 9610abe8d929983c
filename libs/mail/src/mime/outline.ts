const [LF, CR] = [0x0a, 0x0d];
const DASHES = Buffer.from('--');
const BLANK_LINES = [Buffer.from('\n\r\n'), Buffer.from('\n\n')];
/** Leaving out less than this saves nothing. */
const MIN_GAP_BYTES = 512;

type Range = [start: number, end: number];

/**
 * A message without the middle of its long bodies. The MIME splitter looks at every byte and makes an object for every
 * line, but the lines between a blank line and the next one that starts with `--` cannot change the structure.
 */
export class Outline {
  readonly bytes: Buffer;
  /** Where in `bytes` lines were left out, and how many bytes are missing up to and with those. */
  private readonly gaps: { at: number; missing: number }[] = [];

  constructor(private readonly message: Buffer) {
    const kept: Buffer[] = [];
    let [from, missing] = [0, 0];
    for (const [start, end] of gapsIn(message)) {
      kept.push(message.subarray(from, start));
      missing += end - start;
      this.gaps.push({ at: end - missing, missing });
      from = end;
    }
    this.bytes = from ? Buffer.concat([...kept, message.subarray(from)]) : message;
  }

  /** The part of the message that a view of `bytes` stands for. The splitter copies only a last line, which is whole. */
  restore(view: Buffer): Buffer {
    const start = view.byteOffset - this.bytes.byteOffset;
    if (view.buffer !== this.bytes.buffer || start < 0 || start >= this.bytes.length) return view;
    return this.message.subarray(this.offsetInMessage(start), this.offsetInMessage(start + view.length));
  }

  private offsetInMessage(offset: number): number {
    let [low, high] = [0, this.gaps.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.gaps[middle]?.at ?? Infinity) <= offset) low = middle + 1;
      else high = middle;
    }
    return offset + (this.gaps[low - 1]?.missing ?? 0);
  }
}

/** A body's first line and its last whole one stay, since the splitter moves line ends between a body and a boundary. */
function* gapsIn(message: Buffer): Generator<Range> {
  for (let start = 0, end; start < message.length; start = end + DASHES.length) {
    end = nextDashes(message, start);
    if (end - start < MIN_GAP_BYTES) continue;
    const lines = message.subarray(start, end);
    const blank = firstBlankLine(lines);
    if (blank === undefined) continue;
    const first = lines.indexOf(LF, blank) + 1;
    const last = lines.lastIndexOf(LF, lines.lastIndexOf(LF) - 1) + 1;
    if (first > 0 && last - first >= MIN_GAP_BYTES) yield [start + first, start + last];
  }
}

/** Where the next line that could be a boundary has its dashes, or else the message's end. */
function nextDashes(message: Buffer, from: number): number {
  for (let at; (at = message.indexOf(DASHES, from)) >= 0;) {
    if (at === 0 || message[at - 1] === LF || message[at - 1] === CR) return at;
    if ((from = message.indexOf(LF, at)) < 0) break;
  }
  return message.length;
}

/** Gives the offset after it. */
function firstBlankLine(lines: Buffer): number | undefined {
  let found: number | undefined;
  for (const blank of BLANK_LINES) {
    const at = lines.subarray(0, found).indexOf(blank);
    if (at >= 0) found = at + blank.length;
  }
  return found;
}
