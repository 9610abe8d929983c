// This is both `postern/sdk` and the package `@postern/sdk`. Only runtime/ may use Node's modules or another package.
import type * as Api from './client/api.generated';

export type { Api };
export * from './adapters/express';
export * from './adapters/fastify';
export * from './adapters/fetch';
export * from './adapters/nest';
export type { Handler, ReceiverOptions } from './adapters/receiver';
export type { Calls, LogRecord } from './client/api.generated';
export * from './client/client';
export * from './inbox/inbox';
export type { Pool, Sql } from './inbox/postgres';
export type { Job, JobHandler, Worker, WorkerOptions } from './inbox/worker';
export * from './json/exact-json';
export * from './outbox/outbox';
export { RefusedRow, type Relay, type RelayOptions } from './outbox/relay';
export type { Bytes } from './runtime/bytes';
export * from './verify/events';
export { readBody } from './verify/raw-body';
export * from './verify/verification-error';
export * from './verify/verify';
