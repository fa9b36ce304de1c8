import assert from 'node:assert/strict';
import { unwrap } from 'nestjs-mnemosyne';
import type { Reasonlet, ReasonletExecutions } from 'nestjs-mnemosyne';
import { say } from './print.js';

export const CUSTOMER = 'customer-5';

interface Ticket {
  scope: string;
  procedure: Reasonlet;
}

/** Works on a ticket from wherever it stands, for at most `steps` steps. */
export async function workOn(
  executions: ReasonletExecutions,
  { scope, procedure }: Ticket,
  steps = Infinity,
): Promise<void> {
  const { executionId } = unwrap(
    await executions.start({
      scope,
      reasonletId: procedure.id,
      question: 'The kettle arrived broken, so I would like a refund',
      provenance: { source: 'support-desk', subjectId: CUSTOMER },
      position: { done: 0 },
      // The same key finds the same execution, so a second worker carries on.
      idempotencyKey: 'ticket-1042',
    }),
  );
  const execution = { scope, executionId };
  const { position, nextOrdinal } = unwrap(await executions.position(execution));
  say(`A worker finds the ticket at ${JSON.stringify(position)}.`);

  const { nodes } = procedure.graph;
  let ordinal = nextOrdinal;
  for (const node of nodes.slice(nextOrdinal, nextOrdinal + steps)) {
    const input = { finished: node.id };
    unwrap(await executions.step({ ...execution, ordinal, input, position: { done: ++ordinal } }));
    say(`  step ${ordinal} of ${nodes.length}: ${node.tool}`);
  }
  if (ordinal < nodes.length) return;

  unwrap(await executions.complete({ ...execution, outcome: { success: true } }));
  const log = unwrap(await executions.inputs(execution));
  assert.equal(log.length, nodes.length, 'no step should be lost or repeated');
  say(`It completes, with ${log.length} inputs in its log.`);
}
