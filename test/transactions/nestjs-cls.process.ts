import { ClsPluginTransactional, TransactionHost } from '@nestjs-cls/transactional';
import { TransactionalAdapterTypeOrm } from '@nestjs-cls/transactional-adapter-typeorm';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { TypeOrmModule } from '@nestjs/typeorm';
import { ClsModule } from 'nestjs-cls';
import { MnemosyneModule, ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import pg from 'pg';
import { DataSource } from 'typeorm';
import { capture, DIMENSIONS } from '../support/fixtures.js';

const adapter = new TransactionalAdapterTypeOrm({ dataSourceToken: DataSource });

@Module({
  imports: [
    TypeOrmModule.forRoot({ type: 'postgres', driver: pg, url: process.argv[2] }),
    ClsModule.forRoot({ plugins: [new ClsPluginTransactional({ adapter })] }),
    MnemosyneModule.forRootAsync({
      inject: [TransactionHost],
      useFactory: (host: TransactionHost<TransactionalAdapterTypeOrm>) => ({
        dimensions: DIMENSIONS,
        currentManager: () => host.tx,
      }),
    }),
  ],
})
class AppModule {}

const app = await NestFactory.createApplicationContext(AppModule, { logger: ['error'] });
const host = app.get(TransactionHost);
const failed = new Error('the request failed');

async function remember(scope, options = {}) {
  unwrap(await app.get(ReasonletStore).remember(capture(scope), options));
}

function failAfter(work) {
  return host
    .withTransaction(() => work().then(() => Promise.reject(failed)))
    .catch((error) => error === failed || Promise.reject(error));
}

await Promise.all([
  host.withTransaction(() => remember('committed')),
  failAfter(() => remember('rolled back')),
  failAfter(() => remember('opted out', { manager: null })),
  remember('outside'),
]);
await app.close();
