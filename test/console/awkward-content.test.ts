import { expect, it } from '@jest/globals';
import { LIMITS, unwrap } from 'nestjs-mnemosyne';
import { graphOf, newScope, seededRandom } from '../support/fixtures.js';
import { button, describeInChromium, focusOn, useBrowser } from './browser.js';
import { useAgent, useConsole } from './host.js';

const markup = (field) => `"'></script><img src=x onerror=alert(1)>&amp;${'W'.repeat(80)}${field}`;

describeInChromium('the page', () => {
  const agent = useAgent();
  const open = useBrowser();
  const host = useConsole(agent);

  it('shows markup in every stored text as text, within a phone’s width', async () => {
    const fields =
      'scope name intent id type step tool condition source runId subjectId tag comment';
    const text = Object.fromEntries(fields.split(' ').map((field) => [field, markup(field)]));
    const { scope, name, intent, id, type, tool, condition, source, runId, subjectId, comment } =
      text;
    const { reasonletId, executionId } = await agent.teach(scope, {
      name,
      intent,
      provenance: { source, runId, subjectId, tags: [text.tag] },
      graph: {
        nodes: [
          { id, type, tool, name: text.step, properties: { '<img>key': '<img>value' } },
          { id: '__proto__', type: 'answer', name: 'pay\u202Eevil\u{E0041}' },
        ],
        edges: [{ from: id, to: '__proto__', condition }],
        properties: { note: '<img>whole' },
      },
    });
    unwrap(await agent.memory.recordFeedback({ scope: scope!, executionId, comment }));
    const viewport = { width: 360, height: 740 };
    const page = await open(host, scope, `procedures/${reasonletId}`, { viewport });

    await page.getByRole('option', { name: 'pay‹U+202E›evil‹U+E0041›' }).waitFor();
    await page.getByText(comment!).waitFor();
    const shown = await page.locator('#app').textContent();
    for (const value of [...Object.values(text), '<img>key', '<img>value', '<img>whole']) {
      expect(shown).toContain(value);
    }
    expect(await page.locator('img').count()).toBe(0);
    expect(await page.locator('.detail').evaluate((detail) => detail.scrollWidth)).toBe(360);

    await page.getByRole('link', { name: 'Back to the list' }).click();
    await focusOn(page.getByRole('link', { name }));
  });

  it('draws the largest graph, and reaches its last step by keyboard', async () => {
    const scope = newScope();
    const graph = graphOf(...Array.from({ length: LIMITS.graphNodes }, (_, index) => `t${index}`));
    const random = seededRandom('links');
    const anyStep = () => `n${Math.floor(random() * LIMITS.graphNodes)}`;
    while (graph.edges.length < LIMITS.graphEdges)
      graph.edges.push({ from: anyStep(), to: anyStep() });
    const { reasonletId } = await agent.teach(scope, { graph });
    const page = await open(host, scope, `procedures/${reasonletId}`);

    const steps = page.getByRole('listbox', { name: 'Steps' });
    await steps.press('End');
    const last = await steps.getByRole('option', { name: 't499', selected: true }).boundingBox();
    const frame = await steps.boundingBox();
    expect(last!.x).toBeGreaterThan(frame!.x);
    expect(last!.x + last!.width).toBeLessThan(frame!.x + frame!.width);
    expect(await page.locator('.step').count()).toBe(LIMITS.graphNodes);

    await button(page, 'Text').click();
    await page.locator('.listing').waitFor();
    expect(await page.locator('.next').count()).toBe(LIMITS.graphEdges);
  });

  it('shows a lineage longer than a page, and pages through the list', async () => {
    const scope = newScope();
    let parentId;
    for (let version = 0; version <= LIMITS.pageSize; version++) {
      parentId = (await agent.propose(scope, { graph: graphOf(`t${version}`), parentId }))
        .reasonletId;
    }
    const page = await open(host, scope, `procedures/${parentId}`);

    await page.getByRole('heading', { name: 'Versions 201' }).waitFor();
    await button(page, 'Show more procedures').click();
    await page.locator('.list li').nth(99).waitFor();
    expect(new Set(await page.locator('.list li').allTextContents()).size).toBe(100);
  });

  it('says when it waits, why it failed, and recovers', async () => {
    const scope = newScope();
    await agent.teach(scope);
    const page = await open(host, scope, 'procedures/00000000-0000-4000-8000-000000000000');
    expect(await page.getByRole('alert').textContent()).toMatch(/Reasonlet/);
    await page.getByRole('link', { name: 'Procedures' }).click();
    await page.getByText('Choose a procedure').waitFor();

    const failures = {
      'The server cannot be reached': (route) => route.abort(),
      'The server answered 502': (route) => route.fulfill({ status: 502, body: '<h1>Down</h1>' }),
      'You are signed out': (route) => route.fulfill({ status: 302, headers: { location: '/in' } }),
    };
    let intercepted;
    await page.route('**/api/list', (route) => intercepted(route));
    let retry = () => page.getByLabel('Status').selectOption('Active') as Promise<unknown>;
    for (const [message, fail] of Object.entries(failures)) {
      const request = new Promise((resolve) => (intercepted = resolve));
      await retry();
      await page.getByText('Loading…').waitFor();
      await fail(await request);
      expect(await page.getByRole('alert').textContent()).toContain(message);
      retry = () => button(page, 'Try again').click();
    }

    await page.unrouteAll();
    await retry();
    await page.getByRole('link', { name: 'Refund an order' }).waitFor();
  });
});
