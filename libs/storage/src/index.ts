export * from './downloads';
export * from './keys';
export * from './object-store';
export * from './storage.module';
