export { Cluster } from './cluster';
export * from './consuming/batch-worker';
export * from './consuming/consumer';
export * from './consuming/subscription';
export * from './kafka.module';
export { pack, unpack } from './packing';
export * from './producing/outbox';
export * from './topics';
