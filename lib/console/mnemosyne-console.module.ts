import { ConfigurableModuleBuilder, Module } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { BINDING_PROVIDERS } from '../module/mnemosyne.binding.js';
import { checkAccessOptions, ConsoleAccess } from './console.access.js';
import { ConsoleController } from './console.controller.js';
import { ConsoleInheritance } from './console.inheritance.js';
import { ConsoleOperations } from './console.operations.js';
import type {
  ConsoleAccessOptions,
  ConsoleAsyncOptions,
  ConsoleOptions,
  Mount,
} from './console.options.js';

const { ConfigurableModuleClass, MODULE_OPTIONS_TOKEN } = new ConfigurableModuleBuilder<
  ConsoleAccessOptions<never>
>({ moduleName: 'MnemosyneConsole' })
  .setClassMethodName('forRoot')
  .setExtras<Mount>({ path: undefined }, (definition, { path = 'mnemosyne' }) => {
    const router = RouterModule.register([{ path, module: definition.module }]);
    return { ...definition, imports: [...(definition.imports ?? []), router] };
  })
  .build();

/** A web page for the people who supervise agents. Import it once, beside `MnemosyneModule`. */
@Module({
  controllers: [ConsoleController],
  providers: [
    ...BINDING_PROVIDERS,
    {
      provide: ConsoleAccess,
      inject: [MODULE_OPTIONS_TOKEN],
      useFactory: (options: ConsoleAccessOptions) => new ConsoleAccess(options),
    },
    ConsoleInheritance,
    ConsoleOperations,
  ],
})
export class MnemosyneConsoleModule extends ConfigurableModuleClass {
  /** Throws at once without `authorize`. */
  static override forRoot<Request>(options: ConsoleOptions<Request>): DynamicModule {
    const { path, ...access } = options ?? {};
    checkAccessOptions(access);
    return super.forRoot(options);
  }

  /** Stops the app from booting if the factory gives no `authorize`. */
  static override forRootAsync<Request>(options: ConsoleAsyncOptions<Request>): DynamicModule {
    return super.forRootAsync(options);
  }
}
