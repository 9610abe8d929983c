export { connectorOf } from './connections';
export * from './downloads';
export * from './keys';
export * from './object-store';
export * from './ownership';
export * from './storage.module';
