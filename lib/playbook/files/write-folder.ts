import { randomUUID } from 'node:crypto';
import { lstatSync } from 'node:fs';
import { mkdir, readdir, rename, rm, rmdir, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { digestOf } from '../../model/json.js';
import { procedureDigest } from '../../model/playbook.js';
import type { Playbook } from '../../model/playbook.js';
import { attempt, MnemosyneException } from '../../model/result.js';
import { parseGuidance, renderGuidance } from './guidance-file.js';
import { GUIDANCE_FILE, listFiles, onDisk, readText, SKILL_FILE } from './read-folder.js';
import { parseSkill, renderSkill } from './skill-file.js';

export interface FolderChanges {
  written: string[];
  /** Files that an earlier `pull` wrote for definitions that are no longer in force. */
  removed: string[];
}

/** What a file says, and whether it is exactly what `pull` writes for that. */
interface Existing {
  file: string;
  key?: string;
  content?: string;
  isPulled?: boolean;
}

const NAME_CHARACTERS = 64;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/;

/** Writes nothing unless it can write all. A file that already says the same keeps its wording. */
export function writeFolder(folder: string, playbook: Playbook, force: boolean) {
  return onDisk(async (): Promise<FolderChanges> => {
    await mkdir(folder, { recursive: true });
    const listed = await listFiles(folder);
    const skills = new Map<string, Existing>();
    for (const { name, file } of listed.skills) skills.set(name, await readSkill(name, file));

    const writes: (Existing & { text: string })[] = [];
    const names = folderNames(playbook, skills);
    for (const procedure of playbook.procedures) {
      const name = names.get(procedure.key)!;
      const existing = skills.get(name) ?? { file: join(folder, name, SKILL_FILE), isPulled: true };
      skills.delete(name);
      if (existing.content === procedureDigest(procedure)) continue;
      writes.push({ ...existing, text: renderSkill(name, procedure) });
    }
    const guidance = listed.guidance
      ? await readGuidance(listed.guidance)
      : { file: join(folder, GUIDANCE_FILE), isPulled: true };
    const text = renderGuidance(playbook);
    if (guidance.content !== text) writes.push({ ...guidance, text });

    const written = writes.map(({ file }) => file);
    const removed = [...skills.values()].flatMap(({ file, isPulled }) => (isPulled ? file : []));
    refuseLinks(folder, [...written, ...removed]);
    const edited = writes.filter(({ isPulled }) => !isPulled).map(({ file }) => file);
    if (edited.length > 0 && !force) {
      const advice = 'apply the folder first, or use force to overwrite';
      const message = `${edited.join(', ')}: written or edited by hand; ${advice}`;
      throw new MnemosyneException('InvalidState', message);
    }

    for (const { file, text } of writes) await replaceFile(file, text);
    for (const file of removed) await removeSkill(file);
    return { written, removed };
  });
}

async function readSkill(name: string, file: string): Promise<Existing> {
  const read = await attempt(async () => {
    const text = await readText(file);
    const procedure = parseSkill(file, name, text);
    const isPulled = text === renderSkill(name, procedure);
    return { file, key: procedure.key, content: procedureDigest(procedure), isPulled };
  });
  return read.ok ? read.value : { file };
}

async function readGuidance(file: string): Promise<Existing> {
  const read = await attempt(async () => {
    const text = await readText(file);
    const content = renderGuidance(parseGuidance(file, text));
    return { file, content, isPulled: text === content };
  });
  return read.ok ? read.value : { file };
}

/** A key keeps the folder that it has. A new one gets a skill's name, which is safe as a path. */
function folderNames({ procedures }: Playbook, skills: Map<string, Existing>): Map<string, string> {
  const names = new Map<string, string>();
  for (const [name, { key }] of skills) if (key !== undefined) names.set(key, name);
  const taken = new Set(names.values());
  const isOwnSlug = (key: string) => Number(slugOf(key, NAME_CHARACTERS) === key);
  const keys = procedures.map(({ key }) => key).sort((a, b) => isOwnSlug(b) - isOwnSlug(a));
  for (const key of keys.filter((key) => !names.has(key))) {
    let name = slugOf(key, NAME_CHARACTERS);
    if (name === '' || taken.has(name) || WINDOWS_DEVICE.test(name)) {
      name = `${slugOf(key, NAME_CHARACTERS - 13) || 'procedure'}-${digestOf(key).slice(0, 12)}`;
    }
    names.set(key, name);
    taken.add(name);
  }
  return names;
}

function slugOf(key: string, characters: number): string {
  const words = key
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .toLowerCase()
    .match(/[a-z0-9]+/g);
  return (words ?? []).join('-').slice(0, characters).replace(/-$/, '');
}

/** A link could lead out of the folder. */
function refuseLinks(folder: string, files: string[]): void {
  const paths = files.flatMap((file) => [dirname(file), file]);
  const link = paths
    .filter((path) => relative(folder, path) !== '')
    .find((path) => lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink());
  if (link)
    throw new MnemosyneException('Validation', `${link}: pull does not write through a link`);
}

async function replaceFile(file: string, text: string): Promise<void> {
  const partial = `${file}.${randomUUID()}.partial`;
  await mkdir(dirname(file), { recursive: true });
  try {
    await writeFile(partial, text, { flag: 'wx' });
    await rename(partial, file);
  } finally {
    await rm(partial, { force: true });
  }
}

async function removeSkill(file: string): Promise<void> {
  await rm(file);
  if ((await readdir(dirname(file))).length === 0) await rmdir(dirname(file));
}
