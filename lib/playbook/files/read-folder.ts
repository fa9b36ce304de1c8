import { isUtf8 } from 'node:buffer';
import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Playbook, PlaybookProcedure } from '../../model/playbook.js';
import { MnemosyneException } from '../../model/result.js';
import { parseGuidance } from './guidance-file.js';
import { parseSkill } from './skill-file.js';
import { badLine } from './yaml-source.js';

export const SKILL_FILE = 'SKILL.md';
export const GUIDANCE_FILE = 'playbook.yaml';

/** More than the largest definition takes. */
const MOST_BYTES = 8 * 1024 * 1024;

const invalid = (message: string) => new MnemosyneException('Validation', message);

/** Turns the file system's refusal into an expected failure. */
export async function onDisk<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const { syscall, message } = error as NodeJS.ErrnoException;
    throw syscall ? invalid(message) : error;
  }
}

export async function readText(file: string): Promise<string> {
  const found = await stat(file);
  if (!found.isFile() || found.size > MOST_BYTES) {
    throw invalid(`${file}: must be a file of at most 8 MiB`);
  }
  const bytes = await readFile(file);
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n');
  const bad = isUtf8(bytes) ? text.indexOf('\0') : text.indexOf('\uFFFD');
  if (bad === -1) return text;
  throw badLine(file, text.slice(0, bad).split('\n').length, 'must be saved as UTF-8, with no NUL');
}

/** The playbook's files in a folder. It may hold others, such as a skill's scripts. */
export async function listFiles(folder: string) {
  const names = (await readdir(folder)).filter((name) => !name.startsWith('.')).sort();
  const skills: { name: string; file: string }[] = [];
  for (const name of names) {
    if (!(await stat(join(folder, name))).isDirectory()) continue;
    const inside = await readdir(join(folder, name));
    const found = inside.sort().find((file) => file.toLowerCase() === SKILL_FILE.toLowerCase());
    if (found) skills.push({ name, file: join(folder, name, found) });
  }
  const guidance = names.find((name) => /^playbook\.ya?ml$/.test(name));
  return { skills, guidance: guidance && join(folder, guidance) };
}

export function readFolder(folder: string): Promise<Playbook> {
  return onDisk(async () => {
    const { skills, guidance } = await listFiles(folder);
    // Applying the wrong folder would take everything out of force.
    if (skills.length === 0 && !guidance) {
      throw invalid(`${folder}: has no <key>/${SKILL_FILE} and no ${GUIDANCE_FILE}`);
    }
    const procedures = new Map<string, PlaybookProcedure>();
    for (const { name, file } of skills) {
      const procedure = parseSkill(file, name, await readText(file));
      if (procedures.has(procedure.key)) throw badLine(file, 1, 'another skill has the same key');
      procedures.set(procedure.key, procedure);
    }
    const text = guidance ? await readText(guidance) : '';
    const keys = new Set(procedures.keys());
    return { procedures: [...procedures.values()], ...parseGuidance(guidance ?? '', text, keys) };
  });
}
