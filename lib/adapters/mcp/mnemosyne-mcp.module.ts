import { ConfigurableModuleBuilder, Module } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { AGENT_SETTINGS } from '../../agent/agent.memory.js';
import { BINDING_PROVIDERS } from '../../module/mnemosyne.binding.js';
import { McpController } from './mcp.controller.js';
import { McpMemory } from './mcp.memory.js';
import { checkMcpOptions, MCP_SETTINGS } from './mcp.options.js';
import type {
  McpAsyncOptions,
  McpOptions,
  McpServerOptions,
  McpSettings,
  Mount,
} from './mcp.options.js';

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } = new ConfigurableModuleBuilder<
  McpServerOptions<never>
>({ moduleName: 'MnemosyneMcp' })
  .setClassMethodName('forRoot')
  .setExtras<Mount>({ path: undefined }, (definition, { path = 'mcp' }) => {
    const router = RouterModule.register([{ path, module: definition.module }]);
    return { ...definition, imports: [...(definition.imports ?? []), router] };
  })
  .build();

/** Serves memory to agents outside the app. Import it once, beside `MnemosyneModule`. */
@Module({
  controllers: [McpController],
  providers: [
    ...BINDING_PROVIDERS,
    { provide: MCP_SETTINGS, inject: [MODULE_OPTIONS_TOKEN], useFactory: checkMcpOptions },
    {
      provide: AGENT_SETTINGS,
      inject: [MCP_SETTINGS],
      useFactory: ({ agent }: McpSettings) => agent,
    },
    McpMemory,
  ],
})
export class MnemosyneMcpModule extends ConfigurableModuleClass {
  /** Throws at once if an option is wrong, or `authorize` is missing. */
  static override forRoot<Request>(options: McpOptions<Request>): DynamicModule {
    const { path, ...server } = options ?? {};
    checkMcpOptions(server);
    return super.forRoot(options);
  }

  /** Checks the options when the factory resolves. */
  static override forRootAsync<Request>(options: McpAsyncOptions<Request>): DynamicModule {
    return super.forRootAsync(options);
  }
}
