import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpuOf, peaksOf, SERVERS } from './usage';

/** Works in a thread for 200 ms of processor time, and starts one more of itself for each argument that is left. */
const PROGRAM = `
  const [name, ...rest] = process.argv.slice(1);
  const work = 'const start = process.cpuUsage(); while (process.cpuUsage(start).user < 200_000);';
  process.stdin.resume().on('end', () => process.exit());
  new (require('worker_threads').Worker)(work, { eval: true }).on('exit', () => {
    if (!name) return console.log('done');
    require('child_process').spawn(process.execPath, [...process.execArgv, ...rest], { stdio: ['pipe', 1, 2] });
  });`;

test('the threads and descendants of a process count as Node, and those of a server as that server', async () => {
  const root = spawn(process.execPath, ['-e', PROGRAM, 'a', 'b']);
  try {
    await once(root.stdout, 'data');
    expect(cpuOf(root.pid, SERVERS)).toMatchObject({ kafka: 0, postgres: 0, s3: 0 });
    expect(cpuOf(root.pid, SERVERS).node).toBeGreaterThan(550);
    expect(peaksOf(root.pid).map(Math.sign)).toEqual([1, 1, 1]);

    // The child has this argument, and the grandchild has none.
    const { node, server } = cpuOf(root.pid, { server: /\0b\0/ });
    expect(node).toBeGreaterThan(180);
    expect(server).toBeGreaterThan(360);
    expect(node + server).toBeCloseTo(cpuOf(root.pid, SERVERS).node, -2);
  } finally {
    root.kill();
  }
});
