import { expect, it } from '@jest/globals';
import { play, stepsOf, useReplicas } from '../agent/agent-app.js';
import { classroom, THREE } from './support.js';

const boot = useReplicas();

const tools = { find_user: ['name', 'zip'], list_zips: [], sign_in: [], send_sms: [] };
const WARNING = 'find_user has failed with "user not found".';

const findUser = (zip, output = 'ok') => ({ tool: 'find_user', input: { name: 'x', zip }, output });
const FAILED = findUser('11111', 'Error: user not found');
const LISTED = { tool: 'list_zips', output: { zips: ['22222'] } };

/** Three subjects have a conversation, given as each turn's question and steps. */
async function lessonsFrom(...turns) {
  const app = await boot();
  const acme = classroom(app);
  for (const subjectId of THREE) {
    const history = [];
    for (const [question, ...steps] of turns) {
      await play(app, { scope: acme.scope, subjectId }, steps, { question, history, tools });
      history.push({ question, steps: stepsOf(...steps) });
    }
  }
  return acme.texts();
}

it.each([
  ['calling it again', [['find me', FAILED, findUser('11111')]]],
  ['calling it again, changing zip', [['find me at 11111', FAILED, findUser('11111-0')]]],
  ['sign_in', [['find me', FAILED, 'send_sms', 'sign_in', findUser('11111')]]],
  ['list_zips', [['find me', FAILED, 'sign_in', LISTED, 'send_sms', findUser('22222')]]],
  ['asking the user for zip', [['find me at 11111 or 22222', FAILED, findUser('22222')]]],
  [
    'asking the user for zip',
    [
      ['find me', FAILED],
      ['oh, it is 22222', LISTED, findUser('22222')],
    ],
  ],
  [
    'asking the user for zip',
    [
      ['find me', FAILED],
      ['try five twos', findUser('22222')],
    ],
  ],
])('says that %s worked (%#)', async (fix, turns) => {
  expect(await lessonsFrom(...turns)).toEqual([`${WARNING} What worked next: ${fix}.`]);
});

it('does not take a change of an undeclared argument for a plain retry', async () => {
  const retry = { tool: 'find_user', input: { ...FAILED.input, country: 'US' } };
  expect(await lessonsFrom(['find me', FAILED, retry])).toEqual([WARNING]);
  expect(await lessonsFrom(['find me', FAILED], ['in the US', retry])).toEqual([
    `${WARNING} What worked next: asking the user.`,
  ]);
});

it('names nothing where the call never worked', async () => {
  expect(await lessonsFrom(['find me', FAILED, 'send_sms'])).toEqual([WARNING]);
});

it('does not advise a retry that worked only after the user had done something', async () => {
  const turns = [
    ['find me', FAILED],
    ['I have registered now', findUser('11111')],
  ];
  expect(await lessonsFrom(...turns)).toEqual([WARNING]);
});

it("learns nothing from a person's refusal", async () => {
  const refused = { ...findUser('11111', 'Error: the user refused'), refused: true };
  expect(await lessonsFrom(['find me', refused, 'send_sms', findUser('22222')])).toEqual([]);
});
