import { unwrap } from 'nestjs-mnemosyne';
import type { ReasonletStore } from 'nestjs-mnemosyne';
import type { DeskService } from '../desk/desk.service.js';
import { PARAPHRASE, showRecall } from './learning.js';
import { heading, say } from './print.js';
import { CUSTOMER } from './resuming.js';

export async function pruneLeftovers(
  desk: DeskService,
  store: ReasonletStore,
  scope: string,
): Promise<void> {
  heading('6. Prune what finished executions left behind');
  // An app would keep them for days. The minute ahead allows for a server's clock.
  const leftoversEndedBefore = new Date(Date.now() + 60_000);
  const { leftovers } = unwrap(await store.prune({ scope, leftoversEndedBefore }));
  say(
    `Cleared ${leftovers.positions} position and ${leftovers.inputs} inputs. The run still counts:`,
  );
  await showRecall(desk, scope, PARAPHRASE);
}

export async function eraseCustomer(desk: DeskService, scope: string): Promise<void> {
  heading('7. Erase that customer');
  const { executions } = await desk.forgetCustomer(scope, CUSTOMER);
  say(
    `Erased ${executions} run with its question. The procedure stays, and its record is corrected:`,
  );
  await showRecall(desk, scope, PARAPHRASE);
}
