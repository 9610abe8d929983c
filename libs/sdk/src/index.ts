// Receivers import this as `postern/sdk`. It may load Node's own modules and nothing else.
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
export * from './outbox/outbox';
export { RefusedRow, type Relay, type RelayOptions } from './outbox/relay';
export * from './verify/events';
export { readBody } from './verify/raw-body';
export * from './verify/verification-error';
export * from './verify/verify';
