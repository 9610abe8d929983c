import { Server } from '@grpc/grpc-js';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { GrpcMethod } from '@nestjs/microservices';
import { servedServices } from './definition';
import { Transport } from './transport';

@Controller()
class UncheckedRpcs {
  @GrpcMethod('IngestService', 'Publish')
  publish() {}
}

@Module({ controllers: [UncheckedRpcs] })
class UncheckedModule {}

test('a server does not start with an RPC whose key nothing checks', async () => {
  const strategy = new Transport(
    new Server(),
    { values: { host: '127.0.0.1', grpc_port: 0 }, pem: () => undefined },
    servedServices(),
  );
  const app = await NestFactory.createMicroservice(UncheckedModule, { strategy, logger: false });
  await expect(app.listen()).rejects.toThrow('Publish does not say who may call it');
});
