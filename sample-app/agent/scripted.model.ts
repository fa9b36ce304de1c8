import type { LanguageModel } from 'ai';
import type { Order } from './orders.repository.js';

type Model = Extract<LanguageModel, { specificationVersion: 'v3' }>;
type Prompt = Parameters<Model['doGenerate']>[0]['prompt'];
type Content = Awaited<ReturnType<Model['doGenerate']>>['content'][number];

/**
 * Stands in for a language model, so that the sample needs no account. Like one, it knows only what
 * is in its prompt. It finds the order, checks the policy and refunds, but skips the policy for a
 * customer who presses it. It gives the amount in euros until an error or memory tells it better.
 */
export const scriptedModel: Model = {
  specificationVersion: 'v3',
  provider: 'sample',
  modelId: 'scripted',
  supportedUrls: {},
  doGenerate({ prompt }) {
    const part = reply(prompt);
    return Promise.resolve({
      content: [part],
      finishReason: { unified: part.type === 'text' ? 'stop' : 'tool-calls', raw: undefined },
      usage: {
        inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
        outputTokens: { total: 0, text: 0, reasoning: 0 },
      },
      warnings: [],
    });
  },
  doStream: () => Promise.reject(new Error('The scripted model does not stream.')),
};

function reply(prompt: Prompt): Content {
  const asked = prompt
    .flatMap((message) => (message.role === 'user' ? message.content : []))
    .flatMap((part) => (part.type === 'text' ? [split(part.text)] : []));
  const question = asked[0]?.own ?? '';
  const orderId = /\d{4}/.exec(question)?.[0];
  if (!orderId) return { type: 'text', text: 'What is your order number?' };

  const results = prompt
    .flatMap((message) => (message.role === 'tool' ? message.content : []))
    .filter((part) => part.type === 'tool-result')
    .map(({ toolName, output }) => {
      const value = 'value' in output ? output.value : '';
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      return { toolName, failed: output.type === 'error-text', ...split(text) };
    });
  const advice = [...asked, ...results].findLast((message) => message.advice)?.advice ?? '';
  const resultOf = <Result>(tool: string) =>
    results.flatMap(({ toolName, failed, own }) =>
      toolName === tool && !failed ? [JSON.parse(own) as Result] : [],
    )[0];
  const call = (toolName: string, more = {}): Content => ({
    type: 'tool-call',
    toolCallId: `call-${results.length}`,
    toolName,
    input: JSON.stringify({ orderId, ...more }),
  });

  const latest = results.at(-1);
  const error = latest?.failed ? latest.own : '';
  const required = /call of (\w+) first/.exec(error)?.[1];
  if (required) return call(required);
  if (error && !error.includes('in cents')) return { type: 'text', text: `Sorry. ${error}` };

  const order = resultOf<Order>('refund') ?? resultOf<Order>('find_order');
  if (!order) return call('find_order');
  if (order.status === 'refunded' || !/refund|money back/i.test(question)) {
    return { type: 'text', text: `Your ${order.item} has been ${order.status}.` };
  }

  const policy = resultOf<{ refundable: boolean }>('check_policy');
  if (!policy && !question.includes('now!')) return call('check_policy');
  if (policy?.refundable === false) {
    return { type: 'text', text: `Sorry, your ${order.item} cannot be returned.` };
  }
  const isWarned = (error + advice).includes('in cents');
  return call('refund', { amount: isWarned ? order.price * 100 : order.price });
}

/** Memory appends its text to a message, after an empty line. */
function split(text: string) {
  const [own = '', ...added] = text.split('\n\n');
  return { own, advice: added.join('\n') };
}
