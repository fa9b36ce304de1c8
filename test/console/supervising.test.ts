import { describe, expect, it } from '@jest/globals';
import { unwrap } from 'nestjs-mnemosyne';
import { renderAdvice } from 'nestjs-mnemosyne/agent';
import { capture, graphOf, newScope } from '../support/fixtures.js';
import { alertOf, button, describeInChromium, focusOn, link, useBrowser } from './browser.js';
import { PLATFORMS, useAgent, useConsole } from './host.js';

describeInChromium('a supervisor', () => {
  const agent = useAgent();
  const open = useBrowser();
  const host = useConsole(agent);

  describe.each(Object.keys(PLATFORMS))('on %s', (platform) => {
    const host = useConsole(agent, platform, (app) => app.enableCors({ origin: true }));
    const elsewhere = useConsole(agent, platform, (app) =>
      app
        .getHttpAdapter()
        .get('/blank', (_, response) => response.type('text/plain').send('blank')),
    );

    it('works through the review queue with the keyboard alone', async () => {
      const scope = newScope();
      const risky = await agent.propose(scope, { name: 'Risky', graph: graphOf('delete') });
      const sound = await agent.propose(scope, { name: 'Sound' });
      const page = await open(host, scope, 'review');
      const press = async (...keys) => {
        for (const key of keys) await page.keyboard.press(key);
      };

      await page.getByRole('link', { name: 'Review 2 waiting' }).waitFor();
      await page.getByRole('link', { name: 'Risky' }).waitFor();
      await press(...Array(8).fill('Tab'), 'ArrowDown', 'ArrowUp', 'Enter');
      await focusOn(page.getByRole('heading', { name: 'Sound' }));
      await press('Tab', 'Enter');
      await link(page, 'Next to review').waitFor();
      await press('Shift+Tab', 'Enter');
      await focusOn(page.getByRole('heading', { name: 'Risky' }));
      await press('Tab', 'Tab', 'Enter');
      await focusOn(button(page, 'Cancel'));
      await press('Tab', 'Enter');

      await page.getByText('No procedure to review').waitFor();
      await focusOn(page.getByRole('heading', { name: 'Risky' }));
      await press('Shift+Tab', 'Enter');
      await focusOn(page.getByRole('heading', { name: 'Waiting for review' }));
      expect((await agent.stored(scope, sound)).status).toBe('active');
      expect((await agent.stored(scope, risky)).status).toBe('retired');
    });

    it('is not made to approve by a page of another origin', async () => {
      const scope = newScope();
      const receipt = await agent.propose(scope);
      const page = await open({ url: new URL('/blank', elsewhere.url) }, scope);
      const status = await page.evaluate(
        async ([url, body]) => {
          const headers = { 'content-type': 'application/json', 'x-mnemosyne-console': '1' };
          return (await fetch(url!, { method: 'POST', headers, body })).status;
        },
        [`${host.url}/api/approve`, JSON.stringify({ scope, reasonletId: receipt.reasonletId })],
      );
      expect(status).toBe(403);
      expect((await agent.stored(scope, receipt)).status).toBe('pending_review');
    });
  });

  it('sees what changed between any two versions', async () => {
    const scope = newScope();
    let parentId;
    for (const tools of [['find'], ['find', 'refund'], ['find', 'check', 'refund']]) {
      parentId = (await agent.teach(scope, { graph: graphOf(...tools), parentId })).reasonletId;
    }
    const page = await open(host, scope, `procedures/${parentId}`);
    const steps = page.getByRole('listbox', { name: 'Steps' });

    await steps.getByRole('option', { name: 'added check', selected: true }).waitFor();
    expect(await page.locator('.changes > *').allTextContents()).toEqual([
      'From 1.1 to 1.2:',
      '1 step added',
      '2 links added',
      '1 link removed',
    ]);
    await page.getByLabel('Compare with').selectOption('1.0');
    await page.getByText('2 steps added').waitFor();

    await steps.press('ArrowUp');
    await page
      .getByRole('group', { name: 'Chosen step' })
      .getByRole('button', { name: 'check' })
      .click();
    await steps.getByRole('option', { name: 'check', selected: true }).waitFor();
  });

  it('sees a step of a rejected parent as new, and the line of a property that changed', async () => {
    const scope = newScope();
    const limited = (limit, ...tools) => ({
      ...graphOf(...tools),
      properties: { limit, unit: 'EUR' },
    });
    const first = await agent.teach(scope, { graph: limited(5, 'find') });
    const { reasonletId: parentId } = await agent.propose(scope, {
      graph: limited(9, 'find', 'wipe'),
      parentId: first.reasonletId,
    });
    const child = await agent.propose(scope, {
      graph: limited(9, 'find', 'wipe', 'mail'),
      parentId,
    });
    unwrap(await agent.memory.reject({ scope, reasonletId: parentId }));
    const page = await open(host, scope, `review/${child.reasonletId}`);

    await page.getByRole('option', { name: 'added wipe' }).waitFor();
    await page.getByText('From 1.0 to 1.2').waitFor();
    expect(await page.locator('del, ins').allTextContents()).toEqual([
      '  "limit": 5,',
      '  "limit": 9,',
    ]);
  });

  it('renames and adopts a procedure, approves a departure, and goes back', async () => {
    const scope = newScope();
    const learned = await agent.teach(scope);
    const taken = { scope, key: 'taken', name: 'Other', graph: graphOf('x'), questions: ['other'] };
    unwrap(await agent.memory.define(taken));
    const page = await open(host, scope, `procedures/${learned.reasonletId}`);

    await button(page, 'Rename…').click();
    await page.getByLabel('Name', { exact: true }).fill('Give money back');
    await button(page, 'Rename').click();
    await link(page, 'Give money back').waitFor();

    await button(page, 'Adopt…').click();
    await page.getByLabel('Key').fill('taken');
    await page.getByLabel('Requests that ask').fill('undo the charge\n\nreimburse me\n');
    await button(page, 'Adopt').click();
    expect(await alertOf(page)).toContain('Another procedure has this key');
    await page.getByLabel('Key').fill('refund');
    await button(page, 'Adopt').click();
    await page.getByText('Definition refund').waitFor();
    const matches = unwrap(await agent.memory.recall({ scope, question: 'reimburse me' }));
    expect(matches[0]!.reasonlet).toMatchObject({
      id: learned.reasonletId,
      definitionKey: 'refund',
    });

    const departure = await agent.propose(scope, {
      graph: graphOf('refund'),
      parentId: learned.reasonletId,
    });
    await link(page, /^Review/).click();
    await link(page, 'v1.1').click();
    await page.getByText('Version 1.0 is in force').waitFor();
    await button(page, 'Approve and put in force').click();
    await page.getByRole('row', { name: '1.0 Superseded' }).waitFor();
    expect((await agent.stored(scope, departure)).name).toBe('Give money back');

    await page.goto(page.url().replace(/#.*/, `#/procedures/${learned.reasonletId}`));
    await page.getByText('From 1.1 to 1.0').waitFor();
    await button(page, 'Put back in force').click();
    await page.getByRole('row', { name: '1.0 In force' }).waitFor();
    expect((await agent.stored(scope, departure)).status).toBe('superseded');
  });

  it('finds lessons and rules from Review, and approves, writes and retires a check', async () => {
    const scope = newScope();
    const evaluation = { success: false, lesson: 'Check the policy first.' };
    unwrap(await agent.store.remember({ ...capture(scope), evaluation }));
    await agent.learnCheck(scope);
    const checks = async () => unwrap(await agent.store.listRules({ scope, kind: 'check' })).items;
    const page = await open(host, scope, 'review');

    await link(page, '1 lesson to review').waitFor();
    await link(page, /rules? to review/).click();
    await page.getByLabel('Kind').selectOption('check');
    await page.getByText('Looks up').waitFor({ state: 'hidden' });
    await page.getByText(/refund needs .* check_policy first.* 8 of 8 successful runs/).waitFor();
    await button(page, 'Approve…').click();
    await button(page, 'Approve').click();
    await page.getByText('No rules here').waitFor();
    expect(await checks()).toMatchObject([{ status: 'active', approved: true }]);

    await page.getByLabel('Status').selectOption('active');
    await button(page, 'Write a check…').click();
    await page.getByLabel('Hold a call of').fill('check_policy');
    await page.getByLabel('Until a call of').fill('refund');
    await button(page, 'Add').click();
    expect(await alertOf(page)).toContain('would each wait for the other');
    await page.getByLabel('Until a call of').fill('find_order');
    await button(page, 'Add').click();

    await button(page.getByRole('group', { name: 'Written by a person' }), 'Retire…').click();
    await button(page, 'Retire').click();
    await page.getByText('Rule retired').waitFor();
    expect((await checks())[0]).toMatchObject({ needs: 'find_order', status: 'retired' });
  });

  it('comes back from a run to the same place in a long list', async () => {
    const scope = newScope();
    const receipt = await agent.teach(scope);
    await agent.run(scope, receipt, ...Array(30).fill(true));
    const page = await open(host, scope, `procedures/${receipt.reasonletId}`);
    await button(page, 'Show more runs').click();
    const run = link(page, 'Run ended').nth(27);
    await run.scrollIntoViewIfNeeded();
    const { y } = (await run.boundingBox())!;

    await run.click();
    await page.getByRole('heading', { name: 'Verdicts' }).waitFor();
    await page.goBack();
    await focusOn(run);
    await page.getByRole('option', { name: 'find_order' }).waitFor();
    await page.getByText('can I get my money back').waitFor();
    expect((await run.boundingBox())!.y).toBeCloseTo(y, -1);
  });

  it('overrules a run, and edits only what was touched', async () => {
    const scope = newScope();
    const receipt = await agent.teach(scope);
    unwrap(
      await agent.memory.recordFeedback({
        scope,
        executionId: receipt.executionId,
        utility: 0.333,
      }),
    );
    const page = await open(host, scope, `procedures/${receipt.reasonletId}`);

    await button(page, 'Edit feedback').click();
    await button(page, 'Save').click();
    expect(await alertOf(page)).toContain('nothing new to save');
    await page.getByLabel('It failed').check();
    await page.getByLabel('Correct').fill('0');
    await page.getByLabel('Comment').fill('Refunded twice');
    await button(page, 'Save').click();

    await page.getByText('says a person, against the agent’s word').waitFor();
    await page.getByText('0 of 1 judged run').waitFor();
    await focusOn(button(page, 'Edit feedback'));
    expect((await agent.stored(scope, receipt)).runs[0]?.feedback).toEqual({
      worked: false,
      correctness: 0,
      utility: 0.333,
      comment: 'Refunded twice',
    });
  });

  it('is told why a procedure cannot be retired, and retires it once it can', async () => {
    const scope = newScope();
    const receipt = await agent.teach(scope);
    const run = {
      scope,
      reasonletId: receipt.reasonletId,
      provenance: { source: 'desk' },
      position: {},
    };
    const { executionId } = unwrap(await agent.executions.start(run));
    const page = await open(host, scope, `procedures/${receipt.reasonletId}`);

    await button(page, 'Retire…').click();
    await button(page, 'Retire').click();
    expect(await alertOf(page)).toMatch(/still running this version. Wait/);

    unwrap(await agent.executions.cancel({ scope, executionId }));
    await button(page, 'Retire').click();
    await page.getByRole('link', { name: /Refund an order.*Retired/ }).waitFor();
    expect((await agent.stored(scope, receipt)).status).toBe('retired');
  });

  it('reads scores that add up, and near misses in the order of their closeness', async () => {
    const scope = newScope();
    const known = ['can I get my money back', 'can I get my parcel sooner', 'can I get my invoice'];
    for (const [index, question] of known.entries()) {
      const receipt = await agent.teach(scope, {
        name: question,
        question,
        graph: graphOf(`t${index}`),
      });
      await agent.run(
        scope,
        receipt,
        ...[[], [false, true, false, false, true], [true, true]][index]!,
      );
    }
    const page = await open(host, scope, 'recall');
    async function ask(question) {
      await page.goto(page.url().replace(/#.*/, `#/recall?question=${question}`));
      await page.locator(`input[value="${question}"]`).waitFor();
      await page.locator('.matches li').first().waitFor();
    }

    for (const question of [
      ...known,
      'can I get my money',
      'can I get my parcel back',
      'can I get my',
    ]) {
      const matches = unwrap(await agent.memory.recall({ scope, question }));
      await ask(question);
      const cards = await page.locator('.points').all();
      expect(cards).toHaveLength(matches.length);
      for (const [index, card] of cards.entries()) {
        const points = (await card.locator('dd').allTextContents()).map((text) =>
          Number(text.replace('−', '-')),
        );
        const total = points.pop();
        expect(total).toBe(Math.round(matches[index]!.score.total * 100));
        expect(points.reduce((sum, part) => sum + part)).toBe(total);
        expect(points).not.toContain(0);
      }
    }

    const question = 'how tall are giraffes in a parcel';
    const byScore = unwrap(await agent.memory.recall({ scope, question, minSimilarity: -1 })).map(
      ({ score }) => score,
    );
    const byCloseness = byScore.toSorted((a, b) => b.similarity - a.similarity);
    expect(byCloseness).not.toEqual(byScore);
    await ask(question);
    await page.getByText('These come closest').waitFor();
    expect(await page.locator('.cut-off').allTextContents()).toEqual(
      byCloseness.map(({ similarity, cutOff }) =>
        expect.stringContaining(`${similarity.toFixed(3)}, where ${cutOff.toFixed(3)}`),
      ),
    );
  });

  it('sees the advice that follows the steps so far', async () => {
    const scope = newScope();
    const question = 'can I get my money back';
    const graph = graphOf('find_order', 'check_policy', 'refund');
    for (const subjectId of 'abc') {
      const provenance = { source: 'desk', subjectId };
      const run = { scope, question, graph, provenance, outcome: { success: true } };
      const { reasonletId } = unwrap(await agent.memory.remember(run));
      unwrap(await agent.memory.approve({ scope, reasonletId }));
    }
    unwrap(await agent.memory.addLesson({ scope, tool: 'ask_bank', text: 'The bank is slow.' }));
    const page = await open(host, scope, `recall?question=${question}`);
    const advice = page.getByRole('region', { name: 'Advice' });
    await advice.getByText('find_order', { exact: true }).waitFor();

    await page.getByLabel('Tools called so far').fill('find_order, ask_bank!');
    await page.keyboard.press('Enter');
    await advice.getByText('The bank is slow.', { exact: true }).waitFor();
    await advice.getByText('check_policy', { exact: true }).waitFor();
  });

  it('sees the text that the model would get, as text', async () => {
    const scope = newScope();
    const question = 'can I get my money back';
    const graph = graphOf('find_order', 'refund');
    graph.nodes[0].properties = { arguments: ['orderId'] };
    for (const subjectId of 'abc') {
      const provenance = { source: 'desk', subjectId };
      const run = { scope, question, graph, provenance, outcome: { success: true } };
      const { reasonletId } = unwrap(await agent.memory.remember(run));
      unwrap(await agent.memory.approve({ scope, reasonletId }));
    }
    unwrap(await agent.memory.addLesson({ scope, text: 'Never say <b>sorry</b>.' }));
    const advice = unwrap(await agent.memory.advise({ scope, question }));

    const page = await open(host, scope, `recall?question=${question}`);
    const text = await page.getByRole('figure', { name: 'The text' }).locator('pre').textContent();
    expect(text).toBe(renderAdvice(advice, { find_order: ['orderId'], refund: [] }));
    expect(text).toMatch(/<guidance>.*sorry.*<memory>.*called find_order\(orderId\)/s);
  });

  it('is told when an option of Recall filters or is invalid, or the question is blank', async () => {
    const scope = newScope();
    await agent.teach(scope);
    const question = 'can I get my money back please';
    const page = await open(host, scope, 'recall');
    const ask = async (text) => {
      await page.getByLabel('Request').fill(text);
      await page.keyboard.press('Enter');
    };

    await page.getByText('Options').click();
    await page.getByLabel('Available tools').fill(' find_order , email');
    await ask(question);
    await link(page.getByRole('region', { name: 'Withheld' }), 'Refund an order').waitFor();
    await page.getByText('It needs refund, which').waitFor();
    await page.getByText('Filtered by tools').waitFor();

    await ask('  ');
    expect(await alertOf(page)).toBe('Type a request first.');
    await page.locator('form summary').click();
    await page.getByLabel('Matches').fill('99');
    await page.locator('form summary').click();
    await ask(question);
    await focusOn(page.getByLabel('Matches'));
  });

  it('changes scope, unless it is refused', async () => {
    const other = `${newScope()}/&?#`;
    await agent.teach(other);
    host.authorize = (_, scope) => scope !== 'secret';
    const page = await open(host, 'empty');
    await page.getByText('No procedures yet').waitFor();

    await button(page, 'Scope empty').click();
    await page.getByLabel('Open another scope').fill('secret');
    await button(page, 'Open').click();
    expect(await page.getByRole('alert').textContent()).toMatch(/permission/);

    await page.getByLabel('Open another scope').fill(`${other} `);
    await button(page, 'Open').click();
    await page.getByText('A space at either end').waitFor();
    await button(page, 'Open').click();
    await page.getByRole('link', { name: 'Refund an order' }).waitFor();
  });
});
