import { mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { afterAll, beforeAll } from '@jest/globals';

export const REFUND = {
  key: 'refund',
  name: 'Refund an order',
  questions: ['please refund my broken kettle', 'I want my money back'],
  instructions: 'Apologise once.\n\nNever promise a date.',
  graph: {
    nodes: ['find_order', 'check_policy', 'refund'].map((tool) => ({
      id: tool,
      type: 'tool',
      tool,
    })),
    edges: [
      { from: 'find_order', to: 'check_policy' },
      { from: 'check_policy', to: 'refund' },
    ],
  },
};

export const skill = (name, body, description = `help with ${name}`) =>
  `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;

export const block = (yaml) => `\`\`\`yaml procedure\n${yaml}\n\`\`\``;

/** Gives a function that makes a folder with these files, by their paths. */
export function useFolders() {
  let root;
  beforeAll(async () => void (root = await mkdtemp(join(tmpdir(), 'mnemosyne-playbook-'))));
  afterAll(() => rm(root, { recursive: true }));
  return async (files = {}) => {
    const folder = join(await mkdtemp(join(root, 'test-')), 'playbook');
    await mkdir(folder);
    await put(folder, files);
    return folder;
  };
}

export async function put(folder, files) {
  for (const [path, content] of Object.entries<string | Buffer>(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), content);
  }
}

export async function filesIn(folder) {
  const files: Record<string, string> = {};
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files[relative(folder, path)] = await readFile(path, 'utf8');
  }
  return files;
}

export async function edit(folder, path, from, to) {
  await put(folder, { [path]: (await filesIn(folder))[path].replace(from, to) });
}
