export * from './grpc.module';
export * from './rpc';
