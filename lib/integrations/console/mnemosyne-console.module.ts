import { Module } from '@nestjs/common';
import type { DynamicModule, FactoryProvider } from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { ConsoleAccess } from './console.access.js';
import { ConsoleController } from './console.controller.js';
import { ConsoleOperations } from './console.operations.js';
import type {
  ConsoleAccessOptions,
  ConsoleAsyncOptions,
  ConsoleOptions,
} from './console.options.js';

/** A web page for the people who supervise agents. Import it once, beside `MnemosyneModule`. */
@Module({})
export class MnemosyneConsoleModule {
  /** Throws at once without `authorize`. */
  static forRoot<Request>(options: ConsoleOptions<Request>): DynamicModule {
    const { path, ...accessOptions } = options ?? {};
    const access = new ConsoleAccess(accessOptions as ConsoleAccessOptions);
    return mount({ path }, { provide: ConsoleAccess, useFactory: () => access });
  }

  /** Stops the app from booting if the factory gives no `authorize`. */
  static forRootAsync<Request>(options: ConsoleAsyncOptions<Request>): DynamicModule {
    return mount(options, {
      provide: ConsoleAccess,
      inject: options.inject,
      useFactory: async (...dependencies: never[]) =>
        new ConsoleAccess((await options.useFactory(...dependencies)) as ConsoleAccessOptions),
    });
  }
}

function mount(
  { path = 'mnemosyne', imports = [] }: Pick<ConsoleAsyncOptions, 'path' | 'imports'>,
  access: FactoryProvider,
): DynamicModule {
  return {
    module: MnemosyneConsoleModule,
    imports: [...imports, RouterModule.register([{ path, module: MnemosyneConsoleModule }])],
    controllers: [ConsoleController],
    providers: [access, ConsoleOperations],
  };
}
