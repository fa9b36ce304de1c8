// Citus gives these errors no SQLSTATE of their own, and never translates their messages.

const beginsWithAny = (openings: string[]) => (message: string) =>
  openings.some((opening) => message.startsWith(opening));

/** The scope's shard was made, moved or split while the call was under way. */
export const isShardMove = beginsWithAny([
  'could not create distributed plan',
  'cannot execute a distributed query from a query on a shard',
  'could not find valid entry for shard',
  'no active placements were found for shard',
  'shard for the given value does not exist',
]);

export const isLostWorker = beginsWithAny([
  'could not commit transaction for shard',
  'failed to prepare transaction',
  'failure on connection marked as essential',
  'execution cannot recover from multiple connection failures',
  'postmaster was shut down',
]);
