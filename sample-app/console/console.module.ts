import { Module } from '@nestjs/common';
import { MnemosyneConsoleModule } from 'nestjs-mnemosyne/console';
import { EXAMPLE_SCOPE } from './example-procedures.js';
import { COMPANY, SHOPS } from '../company.js';

@Module({
  imports: [
    MnemosyneConsoleModule.forRoot({
      path: 'console',
      // The sample has no users and listens only on loopback. A real app checks who is asking.
      authorize: () => true,
      // The README's calls write to acme.
      scopes: () => [EXAMPLE_SCOPE, 'acme', COMPANY, ...SHOPS],
    }),
  ],
})
export class ConsoleModule {}
