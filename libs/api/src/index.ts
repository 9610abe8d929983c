export * from './audited';
export * from './endpoint';
export * from './gate';
export * from './microservice';
export { type Failure, failureOf } from './problem';
export * from './service';
