import { reservePort, type Reservation } from '@postern/stack';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DnsServer } from './mail/dns-server';
import { codeIn } from './system/manual';
import { program } from './system/programs';
import { Receiver } from './system/receiver';
import { Run } from './system/run';
import { ROOT } from './system/service-process';
import { until } from './system/until';

const COMMANDS = ['npm start', 'npx postern listen support@example.test', 'npx postern send'];

let folder: string, env: Record<string, string>, dns: DnsServer, ports: Reservation[], start: Run;
const app = new Receiver();
const type = (line: string) => new Run(line.split(' '), { cwd: ROOT, env });

function descendantsOf(pid: number): { pid: number; command: string }[] {
  const rows = execFileSync(program('ps', 'procps'), ['-e', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' });
  const all = [...rows.matchAll(/^ *(\d+) +(\d+) (.*)$/gm)].map(([, own, parent, command]) => ({
    pid: +own,
    parent: +parent,
    command,
  }));
  const below = (root: number) => all.filter(({ parent }) => parent === root).flatMap((it) => [it, ...below(it.pid)]);
  return below(pid);
}

/** A zombie has ended, and waits only for a container's first process to notice. */
function stillRunning(processes: { pid: number }[]) {
  const rows = execFileSync(program('ps', 'procps'), ['-e', '-o', 'pid=,stat='], { encoding: 'utf8' });
  return processes.filter(({ pid }) => new RegExp(`^ *${pid} +[^Z ]`, 'm').test(rows));
}

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), 'postern-start-'));
  dns = await DnsServer.start();
  ports = [await reservePort(), await reservePort(), await reservePort()];
  const [http, smtp, grpc] = ports.map(({ port }) => String(port));
  env = {
    POSTERN_HOME: join(folder, 'home'),
    POSTERN_HTTP_PORT: http,
    POSTERN_SMTP_PORT: smtp,
    POSTERN_GRPC_PORT: grpc,
    POSTERN_DNS_SERVERS: dns.address,
    npm_config_offline: 'true',
    npm_config_update_notifier: 'false',
  };
  await app.listen();
  start = type(COMMANDS[0]);
  await start.printed('Postern is ready', 280_000);
}, 300_000);

afterAll(async () => {
  await start?.stop();
  app.close();
  await dns.close();
  for (const { release } of ports) release();
  rmSync(folder, { recursive: true, force: true });
});

test('the three commands that the docs open with give a verified webhook', async () => {
  for (const page of ['README.md', 'docs/cli.md']) {
    const shown = codeIn(page, 'sh').join('').replace(/ *#.*/g, '').split('\n');
    expect(shown).toEqual(expect.arrayContaining(COMMANDS));
  }
  const listen = await type(COMMANDS[1]).printed('Listening for support@example.test');
  expect(await type(COMMANDS[2]).ended).toMatchObject({ code: 0 });
  await listen.printed('invoice.csv');
  expect(listen.stdout).toMatch(/inbound\.received {2}evt_\w{32} {2}signature verified/);

  // As Ctrl-C does, which reaches every process of the terminal.
  for (const { pid } of descendantsOf(listen.child.pid!).slice(-1)) process.kill(pid, 'SIGINT');
  expect(await listen.ended).toMatchObject({ code: 0 });
});

test('mail from swaks has a signature that openssl confirms, and a link to its attachment', async () => {
  const listen = await type(`${COMMANDS[1]} --forward ${app.url}`).printed('Next,');
  const file = randomBytes(20_000);
  writeFileSync(join(folder, 'scan.bin'), file);
  const mail = `--server 127.0.0.1:${env.POSTERN_SMTP_PORT} --helo mx.sender.test --from ada@sender.test --to support@example.test`;
  const swaks = new Run([program('swaks'), ...mail.split(' '), '--attach', '@scan.bin'], { cwd: folder });
  expect(await swaks.ended).toMatchObject({ code: 0 });

  const [{ headers, text, json }] = await app.received();
  const [, t, v1] = /^t=(\d+),v1=([0-9a-f]{64})$/.exec(String(headers['x-mlnd-signature']))!;
  writeFileSync(join(folder, 'body.json'), text);
  program('openssl');
  const byHand = codeIn('docs/receiving.md', 'sh').find((block) => block.includes('openssl'))!;
  const WEBHOOK_SECRET = /whsec_\S+/.exec(listen.stdout)![0];
  const { stdout } = await new Run(['sh', '-c', byHand], { cwd: folder, env: { t, WEBHOOK_SECRET } }).ended;
  expect(stdout).toBe(`${v1}\n`);

  const download = await fetch(json.data.email.attachments[0].download_url);
  expect(Buffer.from(await download.arrayBuffer()).equals(file)).toBe(true);
  for (const { pid } of descendantsOf(listen.child.pid!).slice(-1)) process.kill(pid, 'SIGINT');
  await listen.ended;
});

test('SIGTERM to npm stops all that it started', async () => {
  const started = descendantsOf(start.child.pid!);
  const commands = started.map(({ command }) => command).join('\n');
  for (const server of [/kafka/i, /s3proxy/i, /postgres/]) expect(commands).toMatch(server);
  expect(stillRunning(started).length).toBeGreaterThanOrEqual(4);

  expect(await start.stop('SIGTERM')).toMatchObject({ code: 0 });
  await until(() => stillRunning(started).length === 0);
});
