import { CHECKS, isRepeated, type Ledger } from './ledger';

const EXAMPLES = 5;

export function reportOf({ messages, violations }: Ledger, givenUp: number): string {
  const acknowledged = messages.filter(({ id }) => id);
  const mail = acknowledged.filter(({ behaviour }) => behaviour.name === 'mail');
  const verdicts = Object.entries(CHECKS).flatMap(([name, promise]) => {
    const found = violations.filter(({ check }) => check === name);
    const examples = found.slice(0, EXAMPLES).map(({ detail }) => `       ${detail}`);
    return [found.length > 0 ? `FAILED ${promise} (${found.length})` : `ok     ${promise}`, ...examples];
  });
  return [
    `${messages.length} sent, ${acknowledged.length} acknowledged (${mail.length} of them mail), ` +
      `${messages.filter(isRepeated).length} repeated; services gave up work under way ${givenUp} times`,
    ...verdicts,
  ].join('\n');
}
