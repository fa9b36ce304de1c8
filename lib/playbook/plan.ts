import { graphDigest } from '../model/graph.js';
import { canonicalJson } from '../model/json.js';
import { lessonIdentity, procedureDigest } from '../model/playbook.js';
import type {
  Playbook,
  PlaybookChange,
  PlaybookLesson,
  PlaybookProcedure,
  PlaybookRule,
} from '../model/playbook.js';
import { ruleId } from '../model/rule.js';
import { describeRule } from '../rules/describe.js';

/** An item of a scope. `applied` is the state in which `apply` left it. */
export interface Held<Item> {
  item: Item;
  /** A procedure's digest, or a status. It is `undefined` for an item that is out of force. */
  state?: string;
  applied?: string;
}

export interface HeldPlaybook {
  /** Only one in force has more than its key. */
  procedures: Held<PlaybookProcedure | Pick<PlaybookProcedure, 'key'>>[];
  lessons: Held<PlaybookLesson & { id: string }>[];
  rules: Held<PlaybookRule & { hasEvidence: boolean }>[];
  /** The keys whose wanted graph a person has retired. */
  retiredKeys: string[];
}

/** What to do with one item. Without `change`, it only comes under the playbook's care, or leaves it. */
export interface Step<Wanted, Item> {
  wanted?: Wanted;
  held?: Item;
  change?: PlaybookChange;
}

export type Plan = ReturnType<typeof planApply>;

/** The `applied` of an item that `apply` took out of force. */
export const WITHDRAWN = 'withdrawn';
export const LESSON_IN_FORCE = 'active';

interface Kind<Wanted, Item> {
  kind: PlaybookChange['kind'];
  identityOf(item: Wanted | Item): string;
  nameOf(item: Wanted | Item): string;
  stateOf(wanted: Wanted): string;
  /** What differs, if anything. */
  compare(wanted: Wanted, held: Item): string | undefined;
  /** Whether a person put it in a state that `apply` did not leave it in. */
  isPersons(held: Held<Item>, wanted?: Wanted): boolean;
}

/** Compares three states of each item: as the folder has it, as the scope has it, and as last applied. */
function stepsFor<Wanted, Item>(
  kind: Kind<Wanted, Item>,
  wantedItems: Wanted[],
  heldItems: Held<Item>[],
): Step<Wanted, Item>[] {
  const rest = new Map<string, Held<Item>>();
  for (const held of heldItems) {
    const identity = kind.identityOf(held.item);
    if (rest.get(identity)?.state === undefined) rest.set(identity, held);
  }
  const changeOf = (item: Wanted | Item, action: PlaybookChange['action'], conflict: boolean) => ({
    action,
    kind: kind.kind,
    name: kind.nameOf(item),
    conflict,
  });
  const isEdited = (held: Held<Item>, wanted?: Wanted) =>
    (held.state ?? WITHDRAWN) !== held.applied && kind.isPersons(held, wanted);

  const installs = wantedItems.flatMap((wanted): Step<Wanted, Item>[] => {
    const held = rest.get(kind.identityOf(wanted));
    rest.delete(kind.identityOf(wanted));
    const conflict = held !== undefined && isEdited(held, wanted);
    const step = { wanted, held: held?.item };
    if (held?.state === undefined) return [{ ...step, change: changeOf(wanted, 'add', conflict) }];
    const detail = kind.compare(wanted, held.item);
    if (detail) return [{ ...step, change: { ...changeOf(wanted, 'change', conflict), detail } }];
    return held.applied === kind.stateOf(wanted) ? [] : [step];
  });
  const removals = [...rest.values()]
    .filter(({ state, applied = WITHDRAWN }) => state !== undefined && applied !== WITHDRAWN)
    .map((held) => ({ held: held.item, change: changeOf(held.item, 'remove', isEdited(held)) }));
  // Removals come first, since they make room under the limits.
  return [...removals, ...installs];
}

const PARTS: Record<string, (procedure: PlaybookProcedure) => unknown> = {
  title: ({ name }) => name,
  intent: ({ intent }) => intent,
  questions: ({ questions }) => JSON.stringify(questions.toSorted()),
  steps: ({ graph }) => graphDigest(graph),
  instructions: ({ instructions }) => instructions,
};

const PROCEDURES: Kind<PlaybookProcedure, HeldPlaybook['procedures'][0]['item']> = {
  kind: 'procedure',
  identityOf: ({ key }) => key,
  nameOf: ({ key }) => key,
  stateOf: procedureDigest,
  compare: (wanted, held) =>
    Object.entries(PARTS)
      .flatMap(([part, of]) => (of(wanted) === of(held as PlaybookProcedure) ? [] : part))
      .join(', '),
  // A file that was pulled from this very state, and not applied yet, has taken the edit in.
  isPersons: ({ state, applied }, wanted) =>
    !(wanted?.pulled && state?.startsWith(wanted.pulled) && procedureDigest(wanted) !== applied),
};

const LESSONS: Kind<PlaybookLesson, HeldPlaybook['lessons'][0]['item']> = {
  kind: 'lesson',
  identityOf: lessonIdentity,
  nameOf: ({ text }) => text,
  stateOf: () => LESSON_IN_FORCE,
  compare: () => undefined,
  isPersons: () => true,
};

const RULES: Kind<PlaybookRule, HeldPlaybook['rules'][0]['item']> = {
  kind: 'rule',
  identityOf: ({ spec }) => ruleId(spec),
  nameOf: ({ spec, status }) =>
    `${describeRule({ ...spec, id: '', origin: 'learned', status: 'active', approved: false })} (${status})`,
  stateOf: ({ status }) => status,
  compare(wanted, held) {
    if (wanted.status !== held.status) return `was ${held.status}`;
    // The scope's own runs keep a learned rule up to date.
    const isOwn = held.hasEvidence && held.status === 'learned';
    return isOwn || canonicalJson(wanted.spec) === canonicalJson(held.spec) ? undefined : 'details';
  },
  isPersons: ({ item }, wanted) => item.status !== 'learned' && item.status !== wanted?.status,
};

/** The steps that bring a scope in line with a playbook. */
export function planApply(wanted: Playbook, held: HeldPlaybook) {
  const procedures = stepsFor(PROCEDURES, wanted.procedures, held.procedures);
  for (const { wanted, change } of procedures) {
    if (wanted && change && held.retiredKeys.includes(wanted.key)) change.conflict = true;
  }
  const lessons = stepsFor(LESSONS, wanted.lessons, held.lessons);
  const rules = stepsFor(RULES, wanted.rules, held.rules);
  const changes = [...procedures, ...lessons, ...rules].flatMap(({ change }) => change ?? []);
  return { procedures, lessons, rules, changes };
}

/** What is in force, with each lesson's id. `otherKeys` are of procedures in force that `held` leaves out. */
export function inForce(held: Omit<HeldPlaybook, 'retiredKeys'>, otherKeys: Iterable<string> = []) {
  const procedures = held.procedures.flatMap(({ item }) => ('graph' in item ? item : []));
  const keys = new Set([...otherKeys, ...procedures.map(({ key }) => key)]);
  // A lesson on a tool is shown whatever becomes of its procedure.
  const lessons = held.lessons.flatMap(({ item, state }) => {
    const { procedure, ...rest } = item;
    if (state === undefined) return [];
    if (procedure === undefined || keys.has(procedure)) return item;
    return item.tool === undefined ? [] : rest;
  });
  return {
    procedures,
    lessons: [...new Map(lessons.map((lesson) => [lessonIdentity(lesson), lesson])).values()],
    rules: held.rules.map(({ item: { spec, status } }) => ({ spec, status })),
  };
}
