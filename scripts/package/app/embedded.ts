import { CronExpression, ScheduleModule } from '@nestjs/schedule';
import { TypeOrmModule } from '@nestjs/typeorm';
import { createEmbeddedDataSource } from 'nestjs-mnemosyne/embedded';
import { MnemosyneScheduleModule } from 'nestjs-mnemosyne/schedule';
import { roundTrip } from './round-trip.js';

void roundTrip([
  TypeOrmModule.forRootAsync({
    useFactory: () => ({ type: 'postgres' }),
    dataSourceFactory: (typeorm) => createEmbeddedDataSource({ directory: 'data', typeorm }),
  }),
  ScheduleModule.forRoot(),
  MnemosyneScheduleModule.register({
    cron: CronExpression.EVERY_YEAR,
    cutoffs: () => ({ leftoversEndedBefore: new Date(0) }),
  }),
]).then(() => console.log('remembered and recalled'));
