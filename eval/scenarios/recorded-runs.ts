import { recordAll } from '../contenders/contender.js';
import type { Run } from '../contenders/contender.js';
import type { NewField } from '../contenders/field.js';
import type { RecordedRun } from '../input/rows.js';
import { printTable } from '../report/table.js';

/** Runs that call the same tools in the same order follow one procedure. */
function toRun({ question, steps, success }: RecordedRun): Run {
  return { question, success, procedure: JSON.stringify(steps.map(({ tool }) => tool)) };
}

/** Holds out each trial, or each task, in turn. A match is right if it ever solved that task. */
async function crossValidate(newField: NewField, runs: RecordedRun[], fold: 'trial' | 'group') {
  const procedures = runs.filter(({ steps }) => steps.length > 0);
  const solving = ({ group }: RecordedRun) =>
    procedures.filter((run) => run.success && run.group === group);
  const tallies = new Map<string, { right: number; offered: number; asked: number }>();

  for (const heldOut of new Set(runs.map((run) => run[fold]))) {
    const learned = procedures.filter((run) => run[fold] !== heldOut);
    // Only what can be judged is asked: a task that some other run solved.
    const asked = runs.filter(
      (run) =>
        run[fold] === heldOut &&
        solving(run).some((solved) => fold === 'group' || solved.trial !== heldOut),
    );
    if (asked.length === 0) continue;

    for (const contender of newField()) {
      await recordAll(contender, learned.map(toRun));
      const tally = tallies.get(contender.name) ?? { right: 0, offered: 0, asked: 0 };
      for (const run of asked) {
        const first = await contender.first(run.question);
        tally.asked += 1;
        tally.offered += Number(first !== undefined);
        tally.right += Number(solving(run).some((solved) => toRun(solved).procedure === first));
      }
      tallies.set(contender.name, tally);
    }
  }
  return [...tallies].map(([name, { right, offered, asked }]) => [
    name,
    `${right} of ${asked}`,
    `${offered} of ${asked}`,
  ]);
}

export async function reportRecordedRuns(newField: NewField, runs: RecordedRun[]): Promise<void> {
  const columns = ['First match solved the task', 'Any match'];
  printTable(['One trial held out', ...columns], await crossValidate(newField, runs, 'trial'));
  printTable(['Whole task held out', ...columns], await crossValidate(newField, runs, 'group'));
}
