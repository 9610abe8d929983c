import { connect, type GlobalOptions } from '../connection';
import { report } from '../terminal/output';

/** This holds for every profile, also for one under which only the old secret signs until then. */
const OVERLAP = 'The old secret signs until the overlap ends. Have your endpoint accept both until then.';

export function secretLines({ secret, poll_token }: { secret?: string; poll_token?: string }): string[] {
  return [
    ...(secret ? [`Its secret, shown this once: ${secret}`] : []),
    ...(poll_token ? [`Its poll token, shown this once: ${poll_token}`] : []),
  ];
}

export async function rotateSecret(
  id: string,
  options: GlobalOptions & { secret?: string; overlap?: number | false },
): Promise<void> {
  const body = { secret: options.secret, overlap_seconds: options.overlap === false ? 0 : options.overlap };
  const rotated = await connect(options).client.request('POST /v1/webhooks/{id}/rotate-secret', {
    params: { id },
    body,
  });
  report(options, rotated, ...secretLines(rotated), ...(body.overlap_seconds === 0 ? [] : [OVERLAP]));
}

export async function rotatePollToken(id: string, options: GlobalOptions): Promise<void> {
  const rotated = await connect(options).client.request('POST /v1/webhooks/{id}/rotate-poll-token', { params: { id } });
  report(options, rotated, ...secretLines(rotated));
}
