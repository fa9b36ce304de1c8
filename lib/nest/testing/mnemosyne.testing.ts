import { Inject, Injectable } from '@nestjs/common';
import type { OnApplicationShutdown } from '@nestjs/common';
import { ModulesContainer } from '@nestjs/core';
import type { DataSource } from 'typeorm';
import { AgentMemory } from '../../agent/agent.memory.js';
import { clearAllScopes } from '../../postgres/erasure/clear-all-scopes.js';

export const TEST_DATA_SOURCE = Symbol('MnemosyneTestDataSource');

/** What a test needs beside the services themselves. */
@Injectable()
export class MnemosyneTesting implements OnApplicationShutdown {
  constructor(
    @Inject(TEST_DATA_SOURCE) readonly dataSource: DataSource,
    @Inject(ModulesContainer) private readonly modules: ModulesContainer,
  ) {}

  /** Resolves when no `AgentMemory` in the app has a capture queued. */
  async settled(): Promise<void> {
    for (const { providers } of this.modules.values()) {
      const memory = providers.get(AgentMemory)?.instance;
      if (memory instanceof AgentMemory) await memory.settled();
    }
  }

  /** Waits for queued captures, then empties every scope. The schema stays. */
  async reset(): Promise<void> {
    await this.settled();
    await clearAllScopes(this.dataSource);
  }

  async onApplicationShutdown(): Promise<void> {
    if (this.dataSource.isInitialized) await this.dataSource.destroy();
  }
}
