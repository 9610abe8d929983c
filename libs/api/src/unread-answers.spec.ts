import { setImmediate } from 'node:timers/promises';
import { UnreadAnswers } from './unread-answers';

let [answers, cutOff] = [undefined, []];

beforeEach(() => {
  [answers, cutOff] = [new UnreadAnswers(), []];
});

/** Gives a function that ends the answer. */
function add(tenantId: string, mib: number) {
  let end;
  const ended = new Promise((resolve) => (end = resolve));
  answers.add(tenantId, { bytes: mib * 1024 * 1024, ended, cutOff: () => cutOff.push(`${tenantId} ${mib}`) });
  return end;
}

test('at the total, the tenant that holds most loses its oldest answer, and a quiet one keeps its own', () => {
  add('quiet', 6);
  for (const mib of [30, 40, 50]) add('heavy', mib);
  for (const tenantId of ['a', 'b']) add(tenantId, 65);
  expect(cutOff).toEqual([]);
  add('quiet', 1);
  expect(cutOff).toEqual(['heavy 30']);
});

test('a new answer is not the one to give way, even if it is the largest', () => {
  for (let count = 0; count < 128; count++) add(`tenant${count}`, 2);
  add('quiet', 5);
  expect(cutOff).toEqual(['tenant0 2', 'tenant1 2', 'tenant2 2']);
});

test('an answer gives its room back once, whether it was read or cut off', async () => {
  add('read', 300)();
  await setImmediate();
  const end = add('first', 200);
  add('second', 200);
  end();
  await setImmediate();
  add('third', 100);
  expect(cutOff).toEqual(['first 200', 'second 200']);
});
