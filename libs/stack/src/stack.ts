import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import type { StartContext, Env } from './context';
import { readHomeConfig, reservePortsAndSave, type HomeConfig, type PortName } from './home/home-config';
import { flush } from './home/files';
import { lockHome, type Release } from './home/lock';
import { homeOf, settingOf, writeStackEnv } from './home/stack-env';
import { checkListener, OWN_UID, showsPortOwners } from './ports';
import { stopLeftovers } from './processes/launch';
import { Supervisor } from './processes/supervisor';
import { kafkaServer } from './servers/kafka';
import { postgresServer } from './servers/postgres';
import { s3Server } from './servers/s3';
import type { Server, ServerId } from './servers/server';
import { listenersOf, localServers, s3LoginOf, settingsOf } from './settings';
import { provideTools, type Tools } from './tools/provide';

export interface StackOptions {
  readonly env: Env;
  readonly progress: (line: string) => void;
  /** Gives up a start and ends what it began. It does nothing to a stack that is up: services must drain first. */
  readonly signal?: AbortSignal;
}

export interface Stack {
  /** The settings that lead to this stack. They are those of stack.env, except that the login to Kafka is by SCRAM. */
  readonly env: Record<string, string>;
  /** Undefined while the server is down, or if it does not run here. */
  pid(server: ServerId): number | undefined;
  stop(): Promise<void>;
}

// A server that is slow to stop can be killed, because all that it acknowledged is on disk already.
const LEFTOVER_GRACE_MS = 4000;

/** Starts Kafka, PostgreSQL and S3Proxy, except for those that `env` already names, and keeps them running. */
export async function startStack({ env, progress, signal }: StackOptions): Promise<Stack> {
  signal?.throwIfAborted();
  const lifetime = new AbortController();
  // A caller that gives only Postern's settings still means this process's PATH and HOME.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('POSTERN_'));
  const context: StartContext = {
    home: homeOf(env),
    env: { ...Object.fromEntries(inherited), ...env },
    progress,
    signal: lifetime.signal,
  };
  const supervisors: Supervisor[] = [];
  const releases: Release[] = [];
  const giveUp = () => lifetime.abort();
  const interrupt = () => supervisors.forEach((supervisor) => supervisor.interrupt());

  async function stop(): Promise<void> {
    lifetime.abort();
    await Promise.all(supervisors.map((supervisor) => supervisor.stopped()));
    process.off('exit', interrupt);
    for (const release of releases.splice(0).reverse()) release();
  }

  signal?.addEventListener('abort', giveUp);
  process.on('exit', interrupt);
  try {
    const { settings, servers } = await prepareStart(context, releases);
    if (servers.length > 0) progress(`Starting ${servers.map(({ name }) => name).join(', ')} in ${context.home}`);
    supervisors.push(...servers.map((server) => new Supervisor(context, server)));
    await Promise.all(supervisors.map((supervisor) => supervisor.start()));
    flush(context.home);
    signal?.throwIfAborted();
    return { env: settings, pid: (id) => supervisors.find(({ server }) => server.id === id)?.pid, stop };
  } catch (error) {
    await stop();
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener('abort', giveUp);
  }
}

/** Locks the home, reserves its ports and finds the servers' programs. The quick checks come first. */
async function prepareStart(context: StartContext, releases: Release[]) {
  const { home, env } = context;
  createHome(home);
  releases.push(await lockHome(home));
  const { POSTERN_HOST: host, ...listeners } = listenersOf(env);
  for (const [setting, port] of Object.entries(listeners)) {
    const smtpHost = setting === 'POSTERN_SMTP_PORT' ? settingOf(env, 'POSTERN_SMTP_HOST') : undefined;
    await checkListener(smtpHost ? 'POSTERN_SMTP_HOST' : 'POSTERN_HOST', smtpHost ?? host, setting, port);
  }
  await stopLeftovers(context, LEFTOVER_GRACE_MS);

  const old = readHomeConfig(home);
  const local = localServers(env, old);
  const tools = await provideTools(context, local);
  const ports = local.flatMap((id): PortName[] => (id === 'kafka' ? [id, 'kafkaController'] : [id]));
  const avoid = Object.values(listeners).map(Number);
  const homeConfig = await reservePortsAndSave(context, old, ports, avoid, ({ release }) => releases.push(release));
  const settings = settingsOf(home, env, homeConfig, local);
  const servers = serversOf(context, homeConfig, tools).filter(({ id }) => local.includes(id));
  const owners = servers.map(({ port, command }) => `${port}:${command.user?.uid ?? OWN_UID}`).join();
  if (owners && !(await showsPortOwners()))
    throw new Error('Install lsof. Without it, another user could pose as a local server that has died.');
  if (owners) settings.POSTERN_SERVER_OWNERS = owners;
  writeStackEnv(home, settings);
  return { settings, servers };
}

function createHome(home: string): void {
  const first = mkdirSync(home, { recursive: true, mode: 0o700 });
  // The new folders are flushed, so that a power cut cannot lose them with all their contents.
  for (let folder = home; first && folder.startsWith(first); folder = dirname(folder)) flush(dirname(folder));
}

function serversOf({ home, env }: StartContext, homeConfig: HomeConfig, { java, postgres }: Tools): Server[] {
  return [
    ...(java
      ? [kafkaServer(home, homeConfig, java), s3Server(home, homeConfig.ports.s3, s3LoginOf(env, homeConfig), java)]
      : []),
    ...(postgres ? [postgresServer(home, homeConfig, postgres)] : []),
  ];
}
