import { sql } from '../connection/routine.js';

/** Adds in UTC. A plain sum depends on the time zone, which Citus does not allow in an update. */
export const later = (time: string, interval: string) =>
  sql`(${time} AT TIME ZONE 'UTC' + interval '${interval}') AT TIME ZONE 'UTC'`;
