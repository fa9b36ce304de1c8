export { MnemosyneConsoleModule } from './mnemosyne-console.module.js';
export type {
  ConsoleAccessOptions,
  ConsoleAction,
  ConsoleAsyncOptions,
  ConsoleOptions,
} from './console.options.js';
