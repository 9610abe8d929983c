import { BacklogTurns } from './backlog-turns';

const MIB = 1024 * 1024;

test("a tenant's reads and large rows take turns, while its small rows and other tenants go on", () => {
  const turns = new BacklogTurns((webhookId) => webhookId[0]);
  const started = [];
  const hang = (name: string) => () => new Promise<void>(() => started.push(name));
  for (let count = 0; count < 20; count++) {
    void turns.read(`a${count}`, 0, hang('read'));
    void turns.insert(`a${count}`, MIB, hang('large row'));
  }
  expect(started.sort()).toEqual([...Array(2).fill('large row'), ...Array(8).fill('read')]);

  started.length = 0;
  for (const webhookId of ['b1', 'b2', 'c1']) void turns.read(webhookId, 4 * MIB, hang(webhookId));
  void turns.insert('a0', 100, hang('small row'));
  expect(started).toEqual(['b1', 'c1', 'small row']);
});

test("a small row does not overtake its own webhook's large ones", async () => {
  const turns = new BacklogTurns(() => 'tenant');
  const sizes = [MIB, MIB, MIB, 100, MIB, 200];
  const started = [];
  await Promise.all(sizes.map((bytes) => turns.insert('a', bytes, async () => void started.push(bytes))));
  expect(started).toEqual(sizes);
});
