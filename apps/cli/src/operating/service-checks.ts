import { ApiError } from '@postern/sdk';
import { createTransport } from 'nodemailer';
import type { Connection } from '../connection';
import { causeOf } from '../failure';
import { counted } from '../terminal/output';
import { type Finding, ok, problem, warning } from './finding';

/** Receivers allow a clock difference of 300 seconds by default. */
const DRIFT_SECONDS = 60;
/** The lag is counted in records. A busy consumer is always a little behind. */
const LAG = 1000;

export async function* checkHttp({ client, url }: Connection): AsyncGenerator<Finding> {
  try {
    const { headers } = await client.open('GET /readyz', { signal: AbortSignal.timeout(10_000) });
    yield ok(`Postern is ready at ${url.origin}`);
    const drift = Math.round(Math.abs(Date.parse(headers.get('date') ?? '') - Date.now()) / 1000);
    if (drift > DRIFT_SECONDS) {
      yield problem(
        `Its clock is ${drift} seconds from this one, so signatures may look stale`,
        'Turn on NTP on both.',
      );
    }
  } catch (error) {
    const { failing } = (error instanceof ApiError ? (error.body ?? {}) : {}) as { failing?: string[] };
    if (!failing) throw error;
    yield problem(
      `Postern runs, but these are down: ${failing.join(', ')}`,
      'Its log has the cause. It resumes by itself once they are back.',
    );
  }
}

export async function* checkSmtp({ smtp }: Connection): AsyncGenerator<Finding> {
  const timeouts = { connectionTimeout: 5000, greetingTimeout: 5000 };
  const address = `${smtp.host}:${smtp.port}`;
  yield await createTransport({ ...smtp, ...timeouts, ignoreTLS: true })
    .verify()
    .then(
      () => ok(`SMTP answers at ${address}`),
      (error: unknown) =>
        warning(
          `SMTP does not answer at ${address}: ${causeOf(error)}`,
          'Open that port, or name another in POSTERN_SMTP_PORT.',
        ),
    );
}

export async function* checkSystem({ client }: Connection): AsyncGenerator<Finding> {
  const { consumers, held_back, backlog, dead_letters } = await client.request('GET /v1/system');
  const behind = consumers.filter(({ lag }) => lag > LAG);
  for (const { group, topic, lag } of behind) {
    yield warning(
      `${group} is ${counted(lag, 'record')} behind on ${topic}`,
      'If that does not shrink, read its log or add a replica.',
    );
  }
  if (behind.length === 0) yield ok('The consumers keep up');
  for (const { tenant_id, group, lag } of held_back) {
    yield warning(
      `${group} holds back the tenant ${tenant_id}, which is ${counted(lag, 'record')} behind the others`,
      'It has more work than its share, and loses nothing. If that does not shrink, add a replica or give it a quota.',
    );
  }
  if (backlog.deliveries > 0) {
    const held = counted(backlog.deliveries, 'delivery is', 'deliveries are');
    yield warning(`${held} held, across all tenants`, '`postern deliveries --status held` says why.');
  }
  yield dead_letters > 0
    ? problem(
        `${counted(dead_letters, 'record')} could not be handled`,
        'See `postern dead-letters`, then redrive or discard.',
      )
    : ok('There are no dead letters');
}
