import { Module } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import type { MnemosyneAsyncOptions } from '../../module/mnemosyne.options.js';
import { checkAgentOptions } from './agent-memory.options.js';
import type { AgentMemoryOptions } from './agent-memory.options.js';
import { AgentMemory } from './agent.memory.js';

export interface AgentMemoryAsyncOptions extends Pick<MnemosyneAsyncOptions, 'imports' | 'inject'> {
  useFactory: (...dependencies: never[]) => AgentMemoryOptions | Promise<AgentMemoryOptions>;
}

/** Each registration provides an `AgentMemory` of its own, so agents can differ in their options. */
@Module({})
export class AgentMemoryModule {
  /** Throws at once if an option is wrong. */
  static register(options: AgentMemoryOptions): DynamicModule {
    checkAgentOptions(options);
    return this.registerAsync({ useFactory: () => options });
  }

  /** Checks the options when the factory resolves. */
  static registerAsync({
    imports = [],
    inject = [],
    useFactory,
  }: AgentMemoryAsyncOptions): DynamicModule {
    const provider = {
      provide: AgentMemory,
      inject: [ModuleRef, ...inject],
      useFactory: async (moduleRef: ModuleRef, ...dependencies: never[]) =>
        new AgentMemory(checkAgentOptions(await useFactory(...dependencies)), moduleRef),
    };
    return { module: AgentMemoryModule, imports, providers: [provider], exports: [AgentMemory] };
  }
}
