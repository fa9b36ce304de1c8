import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { succeed } from '../../support/app.js';
import { elapsedMs } from '../../support/timing.js';
import { requireSome } from './host.js';
import type { Subject } from './host.js';
import { range, requestOn, toolsFor } from './shop.js';

const instructionsOn = (topic: number) => `Policy ${topic}. ${'Be kind. '.repeat(220)}`.trim();
const questionsOn = (topic: number) => range(5).map((way) => `${requestOn(topic)} in way${way}`);

const skillOn = (topic: number) => `---
name: topic-${topic}
description: ${questionsOn(topic)[0]}
---

\`\`\`yaml procedure
questions: ${JSON.stringify(questionsOn(topic).slice(1))}
steps: [find_user, check_${topic}, update_${topic}]
\`\`\`

${instructionsOn(topic)}
`;

export const playbook: Subject = {
  sizes: [10, 1_000],
  describe: (skills) => `${skills.toLocaleString('en')} skills`,
  async prepare({ memory, store, agentMemory, database, page, ...host }, skills) {
    const [scope, child] = [`${skills} skills`, `child of ${skills} skills`];
    const folder = join(host.folder, scope);
    for (const topic of range(skills)) {
      await mkdir(join(folder, `topic-${topic}`), { recursive: true });
      await writeFile(join(folder, `topic-${topic}`, 'SKILL.md'), skillOn(topic));
    }
    const apply = () => succeed(memory.apply({ scope, folder }));
    const first = await elapsedMs(apply);
    await database.pool.query('VACUUM ANALYZE');

    const { id: reasonletId, graph } = (await succeed(store.list({ scope }))).items[0]!.reasonlet;
    const tools = Object.fromEntries(toolsFor(10).map((tool) => [tool, []]));
    async function turn(n: number) {
      const run = agentMemory.run({ scope: child });
      const text = await run.begin({ question: `${requestOn(n % 10)} in case${n}`, tools });
      run.end({ status: 'aborted' });
      if (!text?.includes(`Policy ${n % 10}.`)) throw new Error('The instructions are missing.');
    }
    return {
      '`apply`': first,
      async '`apply`, unchanged'() {
        if ((await apply()).changes.length > 0) throw new Error('It changed something.');
      },
      '`pull`': async (n) =>
        requireSome(
          (await succeed(memory.pull({ scope, folder: `${folder} ${n}` }))).written,
          'file',
        ),
      "A child scope's turn": turn,
      async 'A new lesson in the parent, and that turn'(n) {
        await succeed(memory.addLesson({ scope, tool: `get_${n}`, text: 'Be quick.' }));
        await turn(n);
      },
      async 'A changed skill in the parent, and that turn'(n) {
        await succeed(
          memory.define({ scope, key: 'other', name: 'Other', graph, questions: [`case${n}`] }),
        );
        await turn(n);
      },
      "Console: a child scope's procedures": () => page(child, { list: {}, inherited: {} }),
      'Console: the editor': () => page(scope, { definition: { reasonletId }, tools: {} }),
    };
  },
};
