import { Schema0001 } from './0001-schema.js';
import { Evaluation0002 } from './0002-evaluation.js';
import { JudgedCounters0003 } from './0003-judged-counters.js';
import { RecentVerdicts0004 } from './0004-recent-verdicts.js';
import { ExecutionsInProgress0005 } from './0005-executions-in-progress.js';
import { RetentionAndErasure0006 } from './0006-retention-and-erasure.js';
import { Definitions0007 } from './0007-definitions.js';
import { AgentRuns0008 } from './0008-agent-runs.js';
import { RunRecords0009 } from './0009-run-records.js';
import { Lessons0010 } from './0010-lessons.js';
import { Recall0011 } from './0011-recall.js';
import { Turns0012 } from './0012-turns.js';
import { LastingErasure0013 } from './0013-lasting-erasure.js';
import { LessonEvidence0014 } from './0014-lesson-evidence.js';
import { OpenRuns0015 } from './0015-open-runs.js';
import { Rules0016 } from './0016-rules.js';
import { Playbook0017 } from './0017-playbook.js';
import { Edits0018 } from './0018-edits.js';
import { PlainForeignKeys0019 } from './0019-plain-foreign-keys.js';

/** In order. A migration's position, from 1, is the schema number that it leads to. */
export const MIGRATIONS = [
  Schema0001,
  Evaluation0002,
  JudgedCounters0003,
  RecentVerdicts0004,
  ExecutionsInProgress0005,
  RetentionAndErasure0006,
  Definitions0007,
  AgentRuns0008,
  RunRecords0009,
  Lessons0010,
  Recall0011,
  Turns0012,
  LastingErasure0013,
  LessonEvidence0014,
  OpenRuns0015,
  Rules0016,
  Playbook0017,
  Edits0018,
  PlainForeignKeys0019,
];

/** The schema that this release works with. */
export const SCHEMA_VERSION = MIGRATIONS.length;
