export * from './batcher';
export * from './health';
export * from './logger';
export * from './runtime.module';
export * from './settings';
export * from './tasks';
export * from './version';
export * from './waiting';
