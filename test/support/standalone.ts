import { NestFactory } from '@nestjs/core';
import { MnemosyneModule } from 'nestjs-mnemosyne';
import { DIMENSIONS } from './fixtures.js';

/** An app for a child process, which has no test runner. */
export function bootStandalone(dataSource) {
  const module = MnemosyneModule.forRoot({ dimensions: DIMENSIONS, dataSource });
  return NestFactory.createApplicationContext(module, { logger: false });
}
