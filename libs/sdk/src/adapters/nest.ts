import type { Profile } from '../verify/events';
import { bytesOf } from '../verify/raw-body';
import { type RequestHeaders, verify, type VerifyOptions } from '../verify/verify';

interface Context {
  switchToHttp(): { getRequest(): unknown };
}

/** A guard for `@UseGuards()`, after which `@Body()` is the verified event. The app needs `rawBody: true`. */
export function nestWebhookGuard<P extends Profile = 'mailland'>(options: VerifyOptions<P>) {
  return {
    canActivate(context: Context): boolean {
      const request = context.switchToHttp().getRequest() as {
        headers: RequestHeaders;
        rawBody?: Uint8Array;
        body?: unknown;
      };
      // A body that was parsed and not kept is the app's fault. No body at all is the sender's.
      const raw = request.rawBody ?? (request.body === undefined ? '' : undefined);
      request.body = verify(bytesOf(raw), request.headers, options);
      return true;
    },
  };
}
