import { expect, it } from '@jest/globals';
import { newTask, play, stepsOf, TOOLS, useReplicas } from '../agent/agent-app.js';

const boot = useReplicas();

// A backtest replays in this way, so that a held-out conversation can teach nothing.
it('advises a task with capture off as it advises a live one', async () => {
  const [app, readOnly] = [await boot(), await boot({ capture: false })];
  const task = newTask();
  const { scope } = task;
  const question = 'where is that parcel now';
  for (const subjectId of 'abcdefgh') {
    await play(app, { scope, subjectId }, ['track_parcel'], { question });
  }
  await play(app, task, ['refund'], { question: 'Hello' });

  async function toolsAdvised({ agent }, input) {
    const run = agent.run(input);
    const history = [{ question: 'Hello', steps: stepsOf('refund') }];
    await run.begin({ question, history, tools: TOOLS });
    run.end({ status: 'finished' });
    return run.shown[0].next.map(({ tool }) => tool);
  }
  const ofTask = await toolsAdvised(app, task);
  expect(await toolsAdvised(readOnly, task)).toEqual(ofTask);
  expect(await toolsAdvised(readOnly, { scope })).not.toEqual(ofTask);
});
