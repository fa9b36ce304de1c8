import type { IncomingMessage } from 'node:http';
import { ReasonletMemory, ReasonletStore } from 'nestjs-mnemosyne';
import { MnemosyneConsoleModule } from 'nestjs-mnemosyne/console';
import { MnemosyneMcpModule } from 'nestjs-mnemosyne/mcp';
import { PAGE_HEADER } from '../../../lib/console/protocol.js';
import type { Input, Operation } from '../../../lib/console/protocol.js';
import { startAgentApp } from '../../support/agent-app.js';
import { TimedEmbedder } from '../../support/timed-embedder.js';
import type { Call } from '../../support/timing.js';
import { toolsFor } from './shop.js';

export const MOST_TOPICS = 166;

/** By a row's name: a call to time, or the milliseconds of what can be done only once. */
export type Rows = Record<string, Call | number>;

/** Something that grows, with what users do to it. */
export interface Subject {
  sizes: [small: number, large: number];
  describe: (size: number) => string;
  prepare(host: Host, size: number): Promise<Rows>;
}

export function requireSome(items: unknown[], what: string): void {
  if (items.length === 0) throw new Error(`It gave no ${what}.`);
}

/** An application with every interface. Its runs get no verdict, so they leave a scope as it is. */
export async function startHost(folder: string) {
  const tools = toolsFor(MOST_TOPICS);
  const prefetch = tools.filter((tool) => /^(find|get)_/.test(tool));
  const authorize = ({ headers }: IncomingMessage) => ({ scope: `${headers.scope}`, tools });
  const { app, agentMemory, database, close } = await startAgentApp(
    new TimedEmbedder(),
    undefined,
    [
      MnemosyneConsoleModule.forRoot({ authorize: () => true }),
      MnemosyneMcpModule.forRoot({ authorize }),
    ],
    { prefetch, checks: true, parentScope: (scope) => /^child of (.*)/.exec(scope)?.[1] },
  );
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();

  /** Sends what a page of the console asks for, all at once. */
  const page = (scope: string, queries: { [Name in Operation]?: Omit<Input<Name>, 'scope'> }) =>
    Promise.all(
      Object.entries(queries).map(async ([name, input]) => {
        const response = await fetch(`${url}/mnemosyne/api/${name}`, {
          method: 'POST',
          headers: { [PAGE_HEADER]: '1', 'content-type': 'application/json' },
          body: JSON.stringify({ scope, ...input }),
        });
        if (!response.ok) throw new Error(`${name} answered ${response.status}.`);
        return response.json();
      }),
    );
  const [memory, store] = [app.get(ReasonletMemory), app.get(ReasonletStore)];
  return { memory, store, agentMemory, database, folder, url, page, close };
}

export type Host = Awaited<ReturnType<typeof startHost>>;
