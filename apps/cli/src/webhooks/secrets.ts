import { connect, type GlobalOptions } from '../connection';
import { report } from '../terminal/output';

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
  const { client } = connect(options);
  const { profile } = await client.request('GET /v1/webhooks/{id}', { params: { id } });
  const body = { secret: options.secret, overlap_seconds: options.overlap === false ? 0 : options.overlap };
  const rotated = await client.request('POST /v1/webhooks/{id}/rotate-secret', { params: { id }, body });
  const overlap =
    profile === 'sendhq'
      ? 'Only the old secret signs until the overlap ends, so have your endpoint accept both.'
      : 'Both secrets sign until the overlap ends.';
  report(options, rotated, ...secretLines(rotated), ...(options.overlap === false ? [] : [overlap]));
}

export async function rotatePollToken(id: string, options: GlobalOptions): Promise<void> {
  const rotated = await connect(options).client.request('POST /v1/webhooks/{id}/rotate-poll-token', { params: { id } });
  report(options, rotated, ...secretLines(rotated));
}
