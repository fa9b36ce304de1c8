import { LIMITS } from '../../../model/limits.js';
import type { Listed } from '../../protocol.js';
import { call } from '../api.js';
import type { Wire } from '../api.js';
import { failedAs } from '../failure.js';
import { useLoad } from '../loading.js';

export type Version = Wire<Listed>;

/** One version, and all those of its lineage, oldest first. */
export interface Lineage {
  procedure: Version;
  versions: Version[];
}

async function versionsOf(
  reasonletId: string,
  signal: AbortSignal,
  cursor?: string,
): Promise<Version[]> {
  const query = { reasonletId, limit: LIMITS.pageSize, cursor };
  const { items, nextCursor } = await call('lineage', query, signal);
  return nextCursor ? [...items, ...(await versionsOf(reasonletId, signal, nextCursor))] : items;
}

async function load(reasonletId: string, signal: AbortSignal): Promise<Lineage> {
  const procedure = await call('get', { reasonletId }, signal);
  const versions = await versionsOf(reasonletId, signal).catch((error: unknown) => {
    if (failedAs(error, 'Unsupported')) return [procedure];
    throw error;
  });
  return { procedure: versions.find(({ id }) => id === procedure.id) ?? procedure, versions };
}

export const useLineage = (id: string | undefined) =>
  useLoad(id ?? '', async (signal) => (id ? load(id, signal) : undefined));

/** Under a definition, the one version that agents are offered. */
export const inForce = ({ versions }: Lineage) =>
  versions.find(({ status, definitionKey }) => status === 'active' && definitionKey);

/** The definition, or the one that this version departs from, is the parent scope's. */
export const isInherited = (lineage: Lineage) =>
  (lineage.procedure.inherited ?? inForce(lineage)?.inherited) === true;

export const isOffered = ({ status, definitionKey, metrics }: Version) =>
  status === 'active' && (definitionKey !== undefined || metrics.successes > 0);

/**
 * What a version is compared with at first. For one that is not offered, that is what agents get
 * instead, so that every step which its approval would bring in is marked.
 */
export function baseOf({ procedure, versions }: Lineage): Version | undefined {
  const byId = new Map(versions.map((version) => [version.id, version]));
  const parentOf = ({ parentId }: Version) => byId.get(parentId ?? '');
  const ancestors: Version[] = [];
  for (let next = parentOf(procedure); next && !ancestors.includes(next); next = parentOf(next)) {
    ancestors.push(next);
  }

  if (!isOffered(procedure)) return ancestors.find(isOffered) ?? versions.findLast(isOffered);
  return ancestors.find((version) => isOffered(version) || version.status === 'superseded');
}
