export { connectorOf } from './connections';
export * from './downloads';
export * from './full-mail';
export * from './keys';
export * from './object-store';
export * from './ownership';
export * from './storage.module';
