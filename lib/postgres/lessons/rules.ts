import { sql } from '../connection/routine.js';

/** An error's text is stored only while this many different subjects have met it. */
export const REQUIRED_SUBJECTS = 3;

/** A lesson fades once its tool has worked this many times without meeting the error. */
export const CALLS_TO_FADE = 50;

/** A lesson's summary covers this many of its latest reports. */
export const SUMMARISED_REPORTS = 50;

/** For each tool: of lessons from errors, and again of those that an evaluator proposes. */
export const LEARNED_PER_TOOL = 10;

/** Of a tool's proposed lessons, so that one subject cannot push out everyone else's. */
export const PROPOSED_PER_SUBJECT = 3;

/** For each tool, or without one for each procedure: of lessons that people wrote or approved. */
export const DECIDED_PER_TOOL = 20;

/** For a scope: of lessons that people wrote, since a request may carry them all. */
export const WRITTEN_PER_SCOPE = 100;

/** Whether the lesson `l` is about an error that has stopped occurring. */
export const isFaded = (l: string) =>
  sql`(${l}.origin = 'error' AND (${l}.good_calls >= ${CALLS_TO_FADE}
    OR ${l}.last_seen_on < statement_timestamp() - interval '60 days'))`;
