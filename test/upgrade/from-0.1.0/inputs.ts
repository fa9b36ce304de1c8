// What `make.ts` stored and the tests send again. It must never change.
import { chain, run, scope } from '../host.js';

/** What the app defines at each boot: each key's steps and question. */
export const DEFINITIONS = {
  refund: ['find verify refund', 'refund my order'],
  shipping: ['track', 'where is parcel'],
  discount: ['quote approve apply', 'student discount available'],
  complaint: ['escalate', 'rude staff complaint'],
  legal: ['escalate', 'lawyer sends subpoena'],
  outage: ['page', 'website down again'],
  closure: ['confirm delete_account', 'close account forever'],
};

export function definition(key, steps = DEFINITIONS[key][0]) {
  return { scope, key, name: key, graph: chain(steps), questions: [DEFINITIONS[key][1]] };
}

export const KEYED_CAPTURE = {
  ...run('alice', 'descale noisy kettle'),
  graph: chain('descale'),
  idempotencyKey: 'ticket-1',
};
