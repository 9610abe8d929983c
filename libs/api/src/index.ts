export * from './endpoint';
export * from './gate';
export * from './service';
