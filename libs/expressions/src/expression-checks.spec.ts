import { Allowances } from './allowances';
import { ExpressionChecks } from './expression-checks';

test('an expression that does not compile is refused by its field', async () => {
  const check = new ExpressionChecks().check('tenant', { filter: 'true', transform: 'data.' });
  await expect(check).rejects.toThrow(/^transform: at line 1/);
});

test('compiling is charged to the tenant, whose next check then waits while others go on', async () => {
  const allowances = new Allowances(() => 0);
  const [checks, done] = [new ExpressionChecks(allowances), []];
  allowances.spend('busy', 100_000);
  await checks.check('busy', { filter: String.raw`data.a.matches(r"\pL\pN")` });
  expect(allowances.waitMs('busy')).toBeGreaterThan(40);
  await Promise.all(['busy', 'quiet'].map((id) => checks.check(id, { filter: 'true' }).then(() => done.push(id))));
  expect(done).toEqual(['quiet', 'busy']);
});
