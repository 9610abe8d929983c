import type { Bytes } from '../runtime/bytes';
import type { Profile, WebhookEvent } from '../verify/events';
import { bytesOf } from '../verify/raw-body';
import { VerificationError } from '../verify/verification-error';
import { type RequestHeaders, verify, type VerifyOptions } from '../verify/verify';

/** Gets each verified event, and its bytes. Returning answers 200; throwing answers 500, and Postern sends it again. */
export type Handler<P extends Profile = 'mailland'> = (event: WebhookEvent<P>, body: Bytes) => unknown;

export interface ReceiverOptions<P extends Profile = 'mailland'> extends VerifyOptions<P> {
  /** Gets the error behind each 500. `console.error` by default. */
  onError?: (error: unknown) => void;
}

interface Answer {
  status: number;
  text: string;
}

export const TEXT = { 'content-type': 'text/plain; charset=utf-8' };

/** What every adapter does between reading a request and answering it. The answer shows in Postern's console. */
export function createReceiver<P extends Profile>(options: ReceiverOptions<P>, handle: Handler<P>) {
  const { onError = console.error } = options;
  return async (body: unknown, headers: RequestHeaders): Promise<Answer> => {
    try {
      const bytes = bytesOf(await body);
      await handle(verify(bytes, headers, options), bytes);
      return { status: 200, text: 'OK' };
    } catch (error) {
      const answer =
        error instanceof VerificationError
          ? { status: error.statusCode, text: error.message }
          : { status: 500, text: 'The receiver failed. Its log has the cause.' };
      if (answer.status >= 500) onError(error);
      return answer;
    }
  };
}
