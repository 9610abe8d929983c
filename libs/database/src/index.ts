export * from './database';
export * from './database.module';
export * from './entities/configuration';
export * from './entities/email';
export * from './entities/projection';
export * from './entities/replay-job';
export * from './erasure';
export * from './rows';
