import { messageOf } from '@postern/domain';
import { type Settings, SetupError } from '@postern/runtime';
import type { KafkaConfig, SASLOptions } from 'kafkajs';
import { createSecureContext } from 'node:tls';
import { causesOf } from '../errors';
import { socketsOf } from '../kafkajs/sockets';

export function securityOf(
  settings: Settings,
  closed: AbortSignal,
): Pick<KafkaConfig, 'ssl' | 'sasl' | 'socketFactory'> {
  const { kafka_sasl_mechanism: mechanism, kafka_sasl_username, kafka_sasl_password } = settings.values;
  const login = { mechanism, username: kafka_sasl_username, password: kafka_sasl_password };
  const ssl = tlsOf(settings);
  const server = ssl ? undefined : settings.localServerAt(settings.values.kafka_brokers[0]);
  return {
    ssl,
    sasl: mechanism && (login as SASLOptions),
    socketFactory: socketsOf(closed, server),
  };
}

function tlsOf(settings: Settings): KafkaConfig['ssl'] {
  const { kafka_tls, kafka_tls_ca, kafka_tls_cert } = settings.values;
  if (!(kafka_tls ?? kafka_tls_ca ?? kafka_tls_cert)) return false;
  const files = {
    ca: settings.pem('kafka_tls_ca'),
    cert: settings.pem('kafka_tls_cert'),
    key: settings.pem('kafka_tls_key'),
  };
  try {
    return { secureContext: createSecureContext(files) };
  } catch (error) {
    throw new SetupError(`POSTERN_KAFKA_TLS_CERT and POSTERN_KAFKA_TLS_KEY cannot be used: ${messageOf(error)}`);
  }
}

/** What waiting will not cure, by a name, type or code in the error's causes, and what to do about it. */
const REFUSALS: [sign: RegExp, advice: string][] = [
  [/SASL/, 'Check POSTERN_KAFKA_SASL_MECHANISM, POSTERN_KAFKA_SASL_USERNAME and POSTERN_KAFKA_SASL_PASSWORD.'],
  [/ERR_SSL_/, 'Check POSTERN_KAFKA_TLS, and POSTERN_KAFKA_TLS_CERT if the brokers ask for a certificate.'],
  [/CERT|UNABLE_TO_VERIFY/, 'Check POSTERN_KAFKA_TLS_CA, and that the certificate names the broker.'],
  [/AUTHORIZATION_FAILED/, 'docs/deploying.md lists the rights that Postern needs.'],
  [/INVALID_TOPIC_EXCEPTION/, 'Kafka takes . and _ in names for the same: choose another POSTERN_KAFKA_PREFIX.'],
  [/POLICY_VIOLATION|INVALID_CONFIG/, 'Create the topics yourself, as docs/deploying.md describes.'],
];
/** A broker that expects another protocol hangs up or answers in that one. One that is starting hangs up too. */
const HUNG_UP = /Closed connection|not from Kafka|ECONNRESET|before secure TLS|Connection timeout/;

/** For a first connection. Later, a refusal may be a rotation half done, and is waited out like any other fault. */
export function explainRefusal(error: unknown): never {
  for (const cause of causesOf(error)) {
    const { name, type, code, message } = cause as Error & { type?: string; code?: string };
    const advice = REFUSALS.find(([sign]) => sign.test([name, type, code].join()))?.[1];
    if (advice) throw new SetupError(`Kafka cannot be used: ${message.trim().replace(/\.$/, '')}. ${advice}`);
  }
  if (!HUNG_UP.test(messageOf(error))) throw error;
  throw new Error(`${messageOf(error)}. If this lasts, check POSTERN_KAFKA_TLS and POSTERN_KAFKA_SASL_MECHANISM.`);
}
