import { type DynamicModule, Module } from '@nestjs/common';
import { Health } from './health';
import { Settings } from './settings';

@Module({})
export class RuntimeModule {
  static with(settings: Settings): DynamicModule {
    const providers = [{ provide: Settings, useValue: settings }, Health];
    return { module: RuntimeModule, global: true, providers, exports: [Settings, Health] };
  }
}
