import { join } from 'node:path';
import type { Env } from './context';
import type { HomeConfig } from './home/home-config';
import { settingOf } from './home/stack-env';
import { LOOPBACK } from './ports';
import { kcatFileOf, posternLoginOf } from './servers/kafka-login';
import type { ServerId } from './servers/server';

const ADDRESS_SETTINGS = {
  kafka: 'POSTERN_KAFKA_BROKERS',
  postgres: 'POSTERN_DATABASE_URL',
  s3: 'POSTERN_S3_ENDPOINT',
} as const;

/** Settings that are copied to stack.env if they are set, because another replica needs the same values. */
const SHARED = /^POSTERN_(KAFKA_\w+|S3_\w+|PUBLIC_URL|SMTP_HOST|RETENTION_DAYS|RETIRED_ENCRYPTION_KEYS)$/;

function addressesOf({ ports, postgresPassword }: HomeConfig): Record<ServerId, string> {
  return {
    kafka: `${LOOPBACK}:${ports.kafka}`,
    postgres: `postgres://postern:${postgresPassword}@${LOOPBACK}:${ports.postgres}/postern`,
    s3: `http://${LOOPBACK}:${ports.s3}`,
  };
}

/** The servers to start. An address that is this home's own comes from a shell that has read stack.env. */
export function localServers(env: Env, homeConfig: HomeConfig): ServerId[] {
  const own = addressesOf(homeConfig);
  return (['kafka', 'postgres', 's3'] as const).filter((id) => {
    const address = settingOf(env, ADDRESS_SETTINGS[id]);
    // A bucket without an endpoint is one at AWS.
    return address ? address === own[id] : id !== 's3' || !settingOf(env, 'POSTERN_S3_BUCKET');
  });
}

export function listenersOf(env: Env) {
  return {
    POSTERN_HOST: settingOf(env, 'POSTERN_HOST') ?? LOOPBACK,
    POSTERN_HTTP_PORT: settingOf(env, 'POSTERN_HTTP_PORT')?.trim() ?? '8025',
    POSTERN_SMTP_PORT: settingOf(env, 'POSTERN_SMTP_PORT')?.trim() ?? '2525',
    POSTERN_GRPC_PORT: settingOf(env, 'POSTERN_GRPC_PORT')?.trim() ?? '50051',
  };
}

export function s3LoginOf(env: Env, homeConfig: HomeConfig) {
  return {
    id: settingOf(env, 'POSTERN_S3_ACCESS_KEY_ID') ?? homeConfig.s3AccessKeyId,
    secret: settingOf(env, 'POSTERN_S3_SECRET_ACCESS_KEY') ?? homeConfig.s3SecretAccessKey,
  };
}

/** The lines of stack.env. */
export function settingsOf(home: string, env: Env, homeConfig: HomeConfig, local: ServerId[]): Record<string, string> {
  const ifLocal = (id: ServerId, value: string) => (local.includes(id) ? value : undefined);
  const defaults = {
    POSTERN_KAFKA_PARTITIONS: ifLocal('kafka', '4'),
    POSTERN_S3_BUCKET: 'postern',
    POSTERN_S3_ACCESS_KEY_ID: ifLocal('s3', homeConfig.s3AccessKeyId),
    POSTERN_S3_SECRET_ACCESS_KEY: ifLocal('s3', homeConfig.s3SecretAccessKey),
    POSTERN_ADMIN_KEY: homeConfig.adminKey,
    POSTERN_ENCRYPTION_KEY: homeConfig.encryptionKey,
    POSTERN_OPERATOR_LOOPBACK: 'true',
  };
  const own = addressesOf(homeConfig);
  const settings: Record<string, string | undefined> = listenersOf(env);
  for (const name of Object.keys(env)) if (SHARED.test(name)) settings[name] = env[name];
  for (const [id, name] of Object.entries(ADDRESS_SETTINGS) as [ServerId, string][]) {
    settings[name] = ifLocal(id, own[id]) ?? settingOf(env, name);
  }
  // No setting overrides the local Kafka's login or the local S3 server's folder.
  if (local.includes('kafka')) {
    Object.assign(settings, posternLoginOf(homeConfig.kafkaPassword), { KCAT_CONFIG: kcatFileOf(home) });
  }
  settings.POSTERN_S3_LOCAL_DIR = ifLocal('s3', join(home, 's3', 'data')) ?? settingOf(env, 'POSTERN_S3_LOCAL_DIR');
  for (const [name, value] of Object.entries(defaults)) settings[name] = settingOf(env, name) ?? value;
  return Object.fromEntries(Object.entries(settings).filter((entry): entry is [string, string] => !!entry[1]));
}
