import { Module, ValidationPipe } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import { APP_FILTER, APP_PIPE } from '@nestjs/core';
import { ScheduleModule } from '@nestjs/schedule';
import { MnemosyneExceptionFilter, MnemosyneModule } from 'nestjs-mnemosyne';
import { AgentModule } from './agent/agent.module.js';
import { languageModel } from './agent/language-model.js';
import { ConsoleModule } from './console/console.module.js';
import { databaseModule } from './database.js';
import type { DatabaseLocation } from './database.js';
import { DeskModule } from './desk/desk.module.js';
import { McpModule } from './mcp/mcp.module.js';
import { MINILM_DIMENSIONS, miniLmEmbedder } from './minilm.embedder.js';
import { RetentionJob } from './retention.job.js';
import { parentScope } from './company.js';

@Module({
  imports: [
    MnemosyneModule.forRoot({
      dimensions: MINILM_DIMENSIONS,
      embedder: miniLmEmbedder,
      parentScope,
      isGlobal: true,
    }),
    ScheduleModule.forRoot(),
    DeskModule,
    AgentModule.register({ model: languageModel }),
    ConsoleModule,
    McpModule,
  ],
  providers: [
    RetentionJob,
    { provide: APP_FILTER, useClass: MnemosyneExceptionFilter },
    {
      provide: APP_PIPE,
      useValue: new ValidationPipe({ whitelist: true, forbidNonWhitelisted: true }),
    },
  ],
})
export class AppModule {
  static on(database: DatabaseLocation): DynamicModule {
    return { module: AppModule, imports: [databaseModule(database)] };
  }
}
