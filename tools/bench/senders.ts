import { Client, credentials, Metadata } from '@grpc/grpc-js';
import { loadSync, type MethodDefinition } from '@grpc/proto-loader';
import { Kafka, logLevel, Partitioners } from 'kafkajs';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { join } from 'node:path';
import { ROOT } from '../harness/service-process';
import type { Sender } from './drive';
import { onMessages } from './wire';

/** Where one tenant's events go. `$DATA` in the body stands for an event's data, and `$KEY` in a header for a new UUID. */
export interface Target {
  url: string;
  headers: Record<string, string>;
  body: string;
}

export const inTurn = <T>(items: T[], turn: number): T => items[turn % items.length] as T;

async function dial(port: number): Promise<Socket> {
  const socket = connect(port, '127.0.0.1');
  await once(socket, 'connect');
  return socket;
}

/** Connections that POST to the targets in turn. All are on one port of loopback. */
export function overHttp(
  targets: Target[],
  bodyOf: (target: Target, seq: number) => string,
  batch = 1,
  /** Gives what `$SIGNATURE` in a header stands for. */
  signatureOf: (body: string) => string = () => '',
): () => Promise<Sender> {
  const { hostname, host, port } = new URL(inTurn(targets, 0).url);
  if (!['127.0.0.1', 'localhost'].includes(hostname)) throw new Error('The benchmark sends to loopback only.');
  const heads = targets.map(({ url, headers }) => {
    const lines = Object.entries({ host, ...headers }).map(([name, value]) => `${name}: ${value}\r\n`);
    const { pathname, search } = new URL(url);
    return `POST ${pathname}${search} HTTP/1.1\r\n${lines.join('')}content-length: `;
  });
  return async () => {
    let settle: (accepted: boolean) => void = () => undefined;
    const socket = (await dial(Number(port))).on('close', () => settle(false));
    onMessages(socket, (head) => settle(head.startsWith('HTTP/1.1 2')));
    return {
      send: (seq) =>
        new Promise((resolve) => {
          const body = bodyOf(inTurn(targets, seq / batch), seq);
          const head = inTurn(heads, seq / batch)
            .replace('$KEY', () => randomUUID())
            .replace('$SIGNATURE', () => signatureOf(body));
          settle = resolve;
          if (socket.destroyed) resolve(false);
          else socket.write(`${head}${body.length}\r\n\r\n${body}`, 'latin1');
        }),
      close: () => socket.destroy(),
    };
  };
}

export function overKafka(env: NodeJS.ProcessEnv, recordsOf: (seq: number) => string[]): () => Promise<Sender> {
  const { POSTERN_KAFKA_SASL_USERNAME: username = '', POSTERN_KAFKA_SASL_PASSWORD: password = '' } = env;
  // The local Kafka of an earlier commit may have no login.
  const sasl = username ? { mechanism: 'plain' as const, username, password } : undefined;
  const kafka = new Kafka({ brokers: [env.POSTERN_KAFKA_BROKERS ?? ''], sasl, logLevel: logLevel.NOTHING });
  let calls = 0;
  return async () => {
    const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
    await producer.connect();
    return {
      send: (seq) => {
        // As a stock producer does, it fills one partition at a time.
        const partition = calls++ % 4;
        const messages = recordsOf(seq).map((value) => ({ value, partition }));
        return producer.send({ topic: 'postern.publish', messages }).then(Boolean, () => false);
      },
      close: () => producer.disconnect(),
    };
  };
}

export function publishBatchMethod(): MethodDefinition<object, object> {
  const proto = loadSync(join(ROOT, 'libs/grpc/proto/postern/v1/postern.proto'), { keepCase: true });
  const service = proto['postern.v1.IngestService'] as unknown as { PublishBatch: MethodDefinition<object, object> };
  return service.PublishBatch;
}

export function overGrpc(
  port: number,
  callOf: (seq: number) => { authorization: string; request: object },
): () => Sender {
  const { path, requestSerialize, responseDeserialize } = publishBatchMethod();
  return () => {
    const client = new Client(`ipv4:127.0.0.1:${port}`, credentials.createInsecure(), { 'grpc.enable_http_proxy': 0 });
    return {
      send: (seq) =>
        new Promise((resolve) => {
          const { authorization, request } = callOf(seq);
          const metadata = Metadata.fromHttp2Headers({ authorization });
          client.makeUnaryRequest(path, requestSerialize, responseDeserialize, request, metadata, (error) =>
            resolve(!error),
          );
        }),
      close: () => client.close(),
    };
  };
}

export function overSmtp(
  port: number,
  to: string | string[],
  messageOf: (seq: number) => Buffer,
  from = 'ada@sender.test',
): () => Promise<Sender> {
  const recipients = [to].flat().map((address) => `RCPT TO:<${address}>\r\n`);
  return async () => {
    const socket = (await dial(port)).setNoDelay(true).setEncoding('latin1');
    const chunks = socket[Symbol.asyncIterator]() as AsyncIterator<string, undefined>;
    /** Reads up to a reply with this code, or one that is an error. */
    async function expect(code: number): Promise<boolean> {
      for (let replies = '', chunk; (chunk = (await chunks.next()).value);) {
        if (/^[45]\d\d /m.test((replies += chunk))) break;
        if (new RegExp(`^${code} .*\r\n`, 'm').test(replies)) return true;
      }
      return false;
    }
    await expect(220);
    socket.write('EHLO mx.sender.test\r\n');
    await expect(250);
    return {
      async send(seq) {
        socket.write(`MAIL FROM:<${from}>\r\n${recipients.join('')}DATA\r\n`);
        if (!(await expect(354))) return false;
        socket.write(Buffer.concat([messageOf(seq), Buffer.from('.\r\n')]));
        return expect(250);
      },
      close: () => socket.destroy(),
    };
  };
}
