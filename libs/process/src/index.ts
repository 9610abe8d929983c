// The command line loads this at every start, so it may import only Node's own modules.
export * from './local-server';
export * from './stop-signal';
export * from './version';
