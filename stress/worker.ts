import { once } from 'node:events';
import * as agents from './agent.operations.js';
import * as captures from './capture.operations.js';
import { Client, RecentIds } from './client.js';
import * as executions from './execution.operations.js';
import * as lifecycle from './lifecycle.operations.js';
import * as playbooks from './playbook.operations.js';
import { CLIENTS_PER_PROCESS, connectApp, SCOPES, WORKER_NAME } from './setting.js';
import type { Assignment } from './setting.js';

/** Each operation, and its weight. */
const MIX: [(client: Client) => Promise<unknown>, string, number][] = [
  [captures.remember, 'remember', 140],
  [captures.rememberMany, 'rememberMany', 20],
  [captures.recordExecution, 'recordExecution', 120],
  [captures.rememberSlowly, 'rememberSlowly', 6],
  [captures.recordFeedback, 'recordFeedback', 90],
  [captures.define, 'define', 25],
  [captures.review, 'review', 50],
  [captures.read, 'read', 110],
  [executions.startChild, 'startChild', 30],
  [executions.step, 'step', 170],
  [executions.end, 'end', 70],
  [executions.reopen, 'reopen', 40],
  [executions.moveTo, 'moveTo', 30],
  [executions.judge, 'judge', 30],
  [executions.inspect, 'inspect', 28],
  [agents.chat, 'chat', 70],
  [agents.takeTurn, 'takeTurn', 160],
  [agents.finishTask, 'finishTask', 50],
  [agents.learn, 'learn', 25],
  [agents.reviewLesson, 'reviewLesson', 10],
  [playbooks.changeParent, 'changeParent', 15],
  [playbooks.recallInherited, 'recallInherited', 30],
  [lifecycle.prune, 'prune', 20],
  [lifecycle.eraseSubject, 'eraseSubject', 20],
  [lifecycle.eraseScope, 'eraseScope', 2],
  [lifecycle.exportSubject, 'exportSubject', 4],
  [lifecycle.copyScope, 'copyScope', 3],
  [lifecycle.mergeScope, 'mergeScope', 4],
];
const DRAWS = MIX.flatMap((entry) => Array<typeof entry>(entry[2]).fill(entry));

const send = (message: unknown) => new Promise((sent) => process.send!(message, sent));

const assignment = JSON.parse(process.argv[2]!) as Assignment;
const { url, seed, firstClient, operations, done } = assignment;
const app = await connectApp(url, WORKER_NAME, assignment);
const reasonlets = new RecentIds();
process.once('disconnect', () => process.exit());
await Promise.all([once(process, 'message'), send('ready')]);

let begun = done;
await Promise.all(
  Array.from({ length: CLIENTS_PER_PROCESS }, async (_, offset) => {
    const client = new Client(
      app,
      reasonlets,
      firstClient + offset,
      seed,
      done / CLIENTS_PER_PROCESS,
    );
    while (begun++ < operations) {
      const [work, name] = client.pick(DRAWS);
      await send(await client.perform(name, client.pick(SCOPES), work));
    }
  }),
);
// This waits for every borrowed connection, so a leaked one runs into the time limit.
await app.close();
process.disconnect();
