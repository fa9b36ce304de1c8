import { ConfigurableModuleBuilder, Module } from '@nestjs/common';
import type { ConfigurableModuleAsyncOptions, DynamicModule } from '@nestjs/common';
import { BINDING_PROVIDERS } from '../module/mnemosyne.binding.js';
import { checkAgentOptions } from './agent-memory.options.js';
import type { AgentMemoryOptions } from './agent-memory.options.js';
import { AGENT_SETTINGS, AgentMemory } from './agent.memory.js';

export type AgentMemoryAsyncOptions = ConfigurableModuleAsyncOptions<AgentMemoryOptions>;

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } =
  new ConfigurableModuleBuilder<AgentMemoryOptions>({ moduleName: 'AgentMemory' }).build();

/** Each registration provides an `AgentMemory` of its own, so agents can differ in their options. */
@Module({
  providers: [
    ...BINDING_PROVIDERS,
    { provide: AGENT_SETTINGS, inject: [MODULE_OPTIONS_TOKEN], useFactory: checkAgentOptions },
    AgentMemory,
  ],
  exports: [AgentMemory],
})
export class AgentMemoryModule extends ConfigurableModuleClass {
  /** Throws at once if an option is wrong. `registerAsync` checks them when its factory resolves. */
  static override register(options: AgentMemoryOptions): DynamicModule {
    checkAgentOptions(options);
    return super.register(options);
  }
}
