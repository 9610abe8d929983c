import { Module } from '@nestjs/common';
import { CatalogModule } from '@postern/catalog';
import { MeController } from './me.controller';
import { ConsoleSite } from './site';

@Module({ imports: [CatalogModule], controllers: [MeController], providers: [ConsoleSite] })
export class ConsoleModule {}
