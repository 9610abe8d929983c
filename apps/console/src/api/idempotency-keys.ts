/** After this long, the same call is taken to be a new wish, and not another try. */
const RETRY_WINDOW_MS = 10 * 60_000;

const unanswered = new Map<string, { key: string; until: number }>();

/** `crypto.randomUUID` is missing over plain HTTP. */
const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

/** A call keeps its key until it is answered. So trying it again gets the first result, and does nothing twice. */
export function keyFor(request: string): string {
  const earlier = unanswered.get(request);
  const key = earlier && earlier.until > Date.now() ? earlier.key : newKey();
  unanswered.set(request, { key, until: Date.now() + RETRY_WINDOW_MS });
  return key;
}

export const markAnswered = (request: string): void => void unanswered.delete(request);
