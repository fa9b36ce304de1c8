import assert from 'node:assert/strict';
import type { DeskService } from '../desk/desk.service.js';
import { heading, printMatches, say } from './print.js';

const TO_CARD = ['find_order', 'refund_to_card'];
const BY_TRANSFER = ['find_order', 'check_policy', 'refund_by_transfer'];

const SOLVED_TICKETS: [question: string, tools: string[]][] = [
  ['Can I get my money back for this order?', TO_CARD],
  ['I want a refund for my order', BY_TRANSFER],
  ['Where is my parcel?', ['find_order', 'track_shipment']],
  ['I forgot my password', ['verify_identity', 'send_reset_link']],
];

export const PARAPHRASE = 'How do I get back the money I paid for my order?';

export async function showRecall(desk: DeskService, scope: string, question: string) {
  const matches = await desk.suggest(scope, question);
  printMatches(question, matches);
  return matches.map(({ reasonlet }) => reasonlet);
}

export async function rememberProcedures(desk: DeskService, scope: string): Promise<void> {
  heading('1. Remember how tickets were solved');
  for (const [index, [question, tools]] of SOLVED_TICKETS.entries()) {
    await desk.learn(scope, { question, tools, customerId: `customer-${index}`, solved: true });
    say(`${`"${question}"`.padEnd(43)} ${tools.join(' → ')}`);
  }
}

/** Gives the procedure that ends up on top. */
export async function changeTheRanking(desk: DeskService, scope: string) {
  heading('2. Recall from a paraphrase');
  const [favourite, rival] = await showRecall(desk, scope, PARAPHRASE);
  assert(favourite && rival, 'both refund procedures should be recalled');
  await showRecall(desk, scope, 'Will it rain tomorrow?');

  heading('3. Record failures and feedback');
  const ticket = { question: PARAPHRASE, customerId: 'customer-4' };
  for (let run = 0; run < 7; run++) {
    await desk.recordRun(scope, favourite.id, { ...ticket, solved: false });
  }
  say(`${favourite.name} fails seven times.`);
  const claimed = await desk.recordRun(scope, favourite.id, { ...ticket, solved: true });
  await desk.recordFeedback(scope, claimed.executionId, { worked: false });
  say('The agent calls its next run a success, and the customer says that it was not.');
  const question = 'Please refund my purchase';
  const confirmed = await desk.recordRun(scope, rival.id, { ...ticket, question, solved: true });
  await desk.recordFeedback(scope, confirmed.executionId, { worked: true });
  say(`${rival.name} works, and the customer confirms it.`);

  heading('4. The ranking has changed');
  const [winner] = await showRecall(desk, scope, PARAPHRASE);
  assert.equal(winner?.id, rival.id, 'the procedure that works should now come first');
  return rival;
}
