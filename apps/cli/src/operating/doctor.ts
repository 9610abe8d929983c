import { connect, type Connection, type GlobalOptions } from '../connection';
import { linesOf } from '../failure';
import { report } from '../terminal/output';
import { type Finding, ok, problem, warning } from './finding';
import { checkHttp, checkSmtp, checkSystem } from './service-checks';
import { checkDomains, checkWebhooks } from './tenant-checks';

function findingOf(error: unknown): Finding {
  const [text = '', ...fix] = linesOf(error);
  return problem(text, fix.join(' ') || undefined);
}

/** Stops at the first check that all the later ones depend on. */
async function* examine(connection: Connection): AsyncGenerator<Finding> {
  yield* checkHttp(connection);
  yield* checkSmtp(connection);
  const { tenant, scopes, operator } = await connection.client.request('GET /v1/me');
  yield ok(`The key is ${operator ? "the operator's, and acts on" : 'of'} tenant ${tenant.name}`);
  if (!scopes.includes('read')) {
    yield warning('This key cannot read, so nothing more was checked', 'Use one with the read scope.');
    return;
  }
  for (const check of [checkDomains, checkWebhooks, ...(operator ? [checkSystem] : [])]) {
    try {
      yield* check(connection);
    } catch (error) {
      yield findingOf(error);
    }
  }
}

export async function doctor(options: GlobalOptions): Promise<void> {
  const print = (finding: Finding) => {
    const { level, text, fix } = finding;
    report(options, finding, `${level.padEnd(9)}${text}`, ...(fix ? [`${''.padEnd(9)}${fix}`] : []));
    if (level === 'problem') process.exitCode = 1;
  };
  try {
    for await (const finding of examine(connect(options))) print(finding);
  } catch (error) {
    print(findingOf(error));
  }
}
