import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ReasonletExecutions, ReasonletStore, unwrap } from 'nestjs-mnemosyne';
import { createApp } from '../create-app.js';
import { DeskService } from '../desk/desk.service.js';
import { eraseCustomer, pruneLeftovers } from './forgetting.js';
import { changeTheRanking, rememberProcedures } from './learning.js';
import { heading, say } from './print.js';
import { workOn } from './resuming.js';

const url = process.env.DATABASE_URL;
const directory = await mkdtemp(join(tmpdir(), 'mnemosyne-demo-'));
const boot = () => createApp({ url, directory }, { logger: ['error'], abortOnError: false });
// A scope of its own, so that the demo touches nothing else in a database that it is given.
const scope = `demo-${randomUUID()}`;

console.log(`Starting the sample app on ${url ? 'DATABASE_URL' : 'a new embedded database'}...`);
try {
  let app = await boot();
  await rememberProcedures(app.get(DeskService), scope);
  const procedure = await changeTheRanking(app.get(DeskService), scope);

  heading('5. Interrupt an execution, and resume it');
  await workOn(app.get(ReasonletExecutions), { scope, procedure }, 1);
  await app.close();
  say('The app shuts down, and a new one starts.');
  app = await boot();
  await workOn(app.get(ReasonletExecutions), { scope, procedure });

  await pruneLeftovers(app.get(DeskService), app.get(ReasonletStore), scope);
  await eraseCustomer(app.get(DeskService), scope);

  unwrap(await app.get(ReasonletStore).eraseScope({ scope }));
  await app.close();
} finally {
  await rm(directory, { recursive: true });
}
