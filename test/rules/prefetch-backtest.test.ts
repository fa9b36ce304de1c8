import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from '@jest/globals';
import { reply, user } from '../agent/chat-logs.js';
import { useScript } from '../operations/support.js';

const cli = useScript('lib/cli/main.ts');

function lineOf(number, tools) {
  const orderId = `ORD-${100 + number}`;
  const calls = tools.flatMap((name) => [
    {
      role: 'assistant',
      tool_calls: [{ id: name, function: { name, arguments: JSON.stringify({ orderId }) } }],
    },
    { role: 'tool', tool_call_id: name, content: 'done' },
  ]);
  return JSON.stringify({
    success: true,
    messages: [user(`refund ${orderId}`), ...calls, reply()],
  });
}

beforeAll(async () => {
  // The look-up is not made in the first line, and only after a change in the second.
  const odd = [['refund'], ['refund', 'get_order']];
  const log = Array.from({ length: 16 }, (_, n) => lineOf(n, odd[n] ?? ['get_order', 'refund']));
  await writeFile(join(cli.folder, 'log.jsonl'), log.join('\n'));
  await writeFile(
    join(cli.folder, 'app.mjs'),
    "export const embedder = { model: 'm', embed: async (texts) => texts.map(() => [1, 0]) };",
  );
});

const backtest = (...flags) =>
  cli.start(['backtest', 'log.jsonl', '--folds', '2', '--module', 'app.mjs', ...flags], {}).ended;

describe('backtest', () => {
  it('reports what prefetch would save, with its rules, and suggests the tools', async () => {
    const { stdout } = await backtest();
    expect(stdout).toMatch(/saved by prefetch +29.8% of 47\n.*could save +31.9% of 47\n/);
    expect(stdout).toMatch(/input size +-29.\d%\nLook-ups used +93.8% of 16\n/);
    expect(stdout).toMatch(/prefetch: \['get_order'\]\n.*checks the caller's rights/);
    expect(stdout).toContain('- Looks up get_order with orderId from a code of 7 characters');
    expect(stdout).not.toContain('Looks up refund');
  });

  it('refuses to try a tool that the log does not have', async () => {
    expect(await backtest('--prefetch', 'get_order,get_ordr')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("--prefetch: the log has no tool 'get_ordr'"),
    });
  });
});
