import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import * as agents from './agent.operations.js';
import { startApp } from './app.js';
import * as captures from './capture.operations.js';
import { Client, RecentIds } from './client.js';
import * as executions from './execution.operations.js';
import * as lifecycle from './lifecycle.operations.js';
import * as mcp from './mcp.operations.js';
import * as playbooks from './playbook.operations.js';
import * as rules from './rule.operations.js';
import { CHILDREN, CLIENTS_PER_PROCESS, WORKER_NAME } from './setting.js';
import type { Assignment, Progress } from './setting.js';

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
  [rules.serveRefund, 'serveRefund', 70],
  [rules.toggleCheck, 'toggleCheck', 10],
  [rules.reviewRule, 'reviewRule', 10],
  [mcp.runOverMcp, 'runOverMcp', 30],
  [playbooks.changeParent, 'changeParent', 20],
  [playbooks.copyPlaybook, 'copyPlaybook', 6],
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
const app = await startApp(WORKER_NAME, assignment);
// A process that has never read the parent has no playbook to fall back on in an outage.
const inheritance = { scope: CHILDREN[0]!, inherited: true };
for (let read; !read?.ok || read.value.rules.length === 0; await delay(50)) {
  read = await app.store.readPlaybook(inheritance);
}

let progress: Progress;
process.on('message', (latest: Progress) => (progress = latest));
process.once('disconnect', () => process.exit());
await Promise.all([once(process, 'message'), send('ready')]);

const reasonlets = new RecentIds();
await Promise.all(
  Array.from({ length: CLIENTS_PER_PROCESS }, async (_, offset) => {
    const client = new Client(app, reasonlets, assignment.firstClient + offset, assignment);
    while (!progress.isOver) {
      const [work, name] = client.pick(DRAWS);
      await send(await client.perform(name, progress.era, work));
    }
  }),
);
// This waits for every borrowed connection, so a leaked one runs into the time limit.
await app.close();
process.disconnect();
