export * from './deliveries/outcome';
export * from './emails/email';
export * from './errors';
export * from './time';
