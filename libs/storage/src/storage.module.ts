import { Module } from '@nestjs/common';
import { Downloads } from './downloads';
import { ObjectStore } from './object-store';

@Module({ providers: [ObjectStore, Downloads], exports: [ObjectStore, Downloads] })
export class StorageModule {}
