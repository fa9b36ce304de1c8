import { expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { renderAdvice } from 'nestjs-mnemosyne/agent';
import { graphOf, newScope } from '../support/fixtures.js';
import { useAxisApp } from './desk.js';

const app = useAxisApp();
const question = 'refund my order';

/** Looks the order up, and then takes one of two ways. */
function fork(...ways) {
  const { nodes } = graphOf('find_order', ...ways);
  const edges = nodes.slice(1).map(({ id }) => ({ from: nodes[0].id, to: id, condition: id }));
  return { nodes, edges };
}

it('advises the version that recall gives, and no next step that goes round it', async () => {
  const scope = newScope();
  async function version(graph, outcomes, parentId = undefined) {
    let receipt;
    for (const letter of outcomes) {
      const run = { outcome: { success: letter === 's' }, provenance: { source: 'test' } };
      receipt = unwrap(await app.memory.remember({ scope, question, graph, parentId, ...run }));
    }
    return receipt.reasonletId;
  }
  const first = await version(graphOf('find_order', 'refund'), 'sssf'.repeat(8));
  const best = await version(fork('check_policy', 'offer_credit'), 's'.repeat(9), first);
  await version(fork('send_label', 'offer_credit'), 'ss', best);

  const [match] = unwrap(await app.memory.recall({ scope, question }));
  expect(match.reasonlet.id).toBe(best);
  const steps = [{ tool: 'find_order' }];
  const advice = unwrap(await app.memory.advise({ scope, question, steps }));
  expect(advice).toMatchObject({ procedures: [{ reasonlet: { id: best } }], next: [] });
  expect(renderAdvice(advice, {})).toContain('Then go to step 2 or 3.');
});
