import { digestOf } from '../../model/json.js';
import { WHOLE_STATE_ID } from '../agent-runs/earlier-releases.js';

type Fields = Record<string, unknown>;

const TASK_DIGEST = digestOf(['task']);

/** Format 2 has an agent's open run as an execution with a position. This gives today's records. */
export function upgraderOfFormat2(): (record: Fields) => Fields[] {
  const dueTimes = new Map<unknown, unknown>();
  return (record) => {
    if (record.type === 'execution') {
      const { verdictDueAt, ...execution } = record;
      const isOfAgent = verdictDueAt !== undefined || record.requestDigest === TASK_DIGEST;
      if (isOfAgent && record.status === 'active') dueTimes.set(record.id, verdictDueAt);
      return [execution];
    }
    const { executionId, subjectId, updatedAt: savedAt, position: content } = record;
    if (record.type !== 'position' || !dueTimes.has(executionId)) return [record];
    const run = { executionId, subjectId, savedAt };
    return [
      { type: 'openRun', ...run, dueAt: dueTimes.get(executionId) },
      { type: 'turn', ...run, id: WHOLE_STATE_ID, ordinal: 0, content },
    ];
  };
}
