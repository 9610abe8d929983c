import { Kafka, logLevel } from 'kafkajs';
import { join } from 'node:path';
import { connectorTo, LOOPBACK } from '../ports';
import { setScramPassword } from './kafka-scram-user';

/**
 * The local Kafka has one user. Clients log in with SCRAM, which does not show the password to a program that has taken the
 * port. kcat is given PLAIN, because Kafka 4 refuses the SCRAM of librdkafka before 2.6.1, which Debian's kcat has.
 */
const USERNAME = 'postern';
const MECHANISM = 'scram-sha-256';

/** The settings of a broker whose listeners, `CLIENT` and `CONTROLLER`, both ask for the password. */
export function brokerLoginOf(password: string) {
  const login = `username="${USERNAME}" password="${password}" user_${USERNAME}="${password}"`;
  const jaas = `org.apache.kafka.common.security.plain.PlainLoginModule required ${login};`;
  return {
    'listener.security.protocol.map': 'CLIENT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT',
    'inter.broker.listener.name': 'CLIENT',
    'controller.listener.names': 'CONTROLLER',
    'listener.name.client.sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256',
    'sasl.enabled.mechanisms': 'PLAIN',
    'sasl.mechanism.inter.broker.protocol': 'PLAIN',
    'sasl.mechanism.controller.protocol': 'PLAIN',
    'listener.name.client.plain.sasl.jaas.config': jaas,
    'listener.name.client.scram-sha-256.sasl.jaas.config':
      'org.apache.kafka.common.security.scram.ScramLoginModule required;',
    'listener.name.controller.plain.sasl.jaas.config': jaas,
  };
}

/** Says whether a client can log in. If not, it sets the password, which the broker takes a moment to apply. */
export async function prepareLogin(port: number, password: string): Promise<boolean> {
  const sasl = { mechanism: MECHANISM, username: USERNAME, password } as const;
  const connect = await connectorTo(port);
  const admin = new Kafka({
    brokers: [`${LOOPBACK}:${port}`],
    sasl,
    socketFactory: ({ onConnect }) => connect(onConnect),
    retry: { retries: 0 },
    logLevel: logLevel.NOTHING,
  }).admin();
  try {
    await admin.connect();
    return true;
  } catch {
    // The caller asks again, until the broker has died or has taken too long.
    await setScramPassword(connect(), USERNAME, password).catch(() => undefined);
    return false;
  } finally {
    await admin.disconnect();
  }
}

export function posternLoginOf(password: string) {
  return {
    POSTERN_KAFKA_SASL_MECHANISM: MECHANISM,
    POSTERN_KAFKA_SASL_USERNAME: USERNAME,
    POSTERN_KAFKA_SASL_PASSWORD: password,
  };
}

/** kcat reads these from a file, because any user of the machine can see a command line. */
export function kcatLoginOf(password: string) {
  return {
    'security.protocol': 'SASL_PLAINTEXT',
    'sasl.mechanism': 'PLAIN',
    'sasl.username': USERNAME,
    'sasl.password': password,
  };
}

export const kcatFileOf = (home: string): string => join(home, 'kafka', 'kcat.conf');
