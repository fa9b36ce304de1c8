import type * as z from 'zod';
import { COMPARED_CHARACTERS } from '../../model/limits.js';
import type { TurnSpan } from '../../model/step.js';
import {
  currentCopies,
  inheritCandidates,
  inheritLessons,
  inheritRules,
  unsettledKeys,
} from '../../playbook/inherit.js';
import type { Inheritance } from '../../playbook/inheritance.js';
import type { CallOptions } from '../../store/call-options.js';
import type { AdviceSources } from '../../store/lessons.types.js';
import { adviceQuery, candidateQuery } from '../../store/store.schemas.js';
import type { Candidate } from '../../store/store.types.js';
import * as result from '../connection/result.js';
import { Routine, sql } from '../connection/routine.js';
import type { Context } from '../context.js';
import { lessonCandidatesResult, toLessonCandidates } from '../lessons/candidates.js';
import { operation } from '../operation.js';
import {
  REFUSALS,
  refusalsResult,
  standingArguments,
  standingsResult,
} from '../playbook/standings.js';
import { rulesResult } from '../rules/read.js';
import { ENCODED } from '../shared/payloads.js';
import { candidateVersions, versionResult } from './candidate-versions.js';
import { SEARCH_PARAMETERS, searchArguments, toCosine } from './search.js';
import { toWords } from './sketch.js';
import { PASSED_SCOPE } from '../shared/in-scope.js';

/** If the nearest cues are `crowded`, the read is repeated with this many times as many. */
const CROWDED_READ = 4;
/** Cues whose similarities differ by less than this are the same question. */
const TIE = 0.001;
/** A scope counts as one subject's if they alone ran this many of its Reasonlets. */
const CHECKED_REASONLETS = 256;

const cueResult = result.row({
  similarity: result.mapped(result.number, toCosine),
  sketch: result.mapped(result.text, (hex) => toWords(Buffer.from(hex, 'hex'))),
  question: result.optional(result.text),
  subjectId: result.optional(result.text),
  turn: result.optional(result.document<TurnSpan>()),
});

const holderResult = result.row({ reasonletId: result.text, cues: result.list(cueResult) });

const lineageResult = result.row({
  holders: result.list(holderResult),
  cues: result.number,
  versions: result.list(versionResult),
});

/** A question is stored as JSON. One that went through the codec is not read. */
const comparedText = (question: string) => sql`
  CASE WHEN starts_with(${question}, '${ENCODED}') THEN NULL
       WHEN octet_length(${question}) <= ${COMPARED_CHARACTERS} THEN ${question}::json
       ELSE to_json(left(${question}::json #>> '{}', ${COMPARED_CHARACTERS})) END`;

const hasOtherSubjects = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.has_other_subjects(_scope text, _subject_id text)
  RETURNS boolean LANGUAGE plpgsql STABLE AS $$
  BEGIN
    RETURN EXISTS (
      SELECT FROM (SELECT * FROM mnemosyne.metrics WHERE scope = _scope LIMIT ${CHECKED_REASONLETS}) m
      WHERE run_by_several OR last_run_subject IS DISTINCT FROM _subject_id);
  END $$;`;

/**
 * The lineages of the `_size` nearest cues. They are `crowded` if more cues may be near enough, and
 * these are all the same question, all one subject's, or mostly of lineages that cannot be offered.
 * For so few rows, sorting is quicker than setting up a hash table.
 */
const readCandidates = sql`
  CREATE OR REPLACE FUNCTION mnemosyne.read_candidates(
    _scope text, _generation integer, _embedding vector, _sketch bit, _intent text, _size integer,
    _min_similarity float8, _available_tools text[], OUT lineages json, OUT crowded boolean
  ) LANGUAGE plpgsql STABLE SET enable_hashagg = off AS $$
  BEGIN
    WITH cue AS MATERIALIZED (
      SELECT near.reasonlet_id, c.subject_id, v.similarity, ${cueResult.of({
        similarity: 'v.similarity::real',
        sketch: sql`encode(substring(bit_send(near.sketch) FROM 5), 'hex')`,
        question: comparedText('c.question'),
        subjectId: 'c.subject_id',
        turn: 'c.turn',
      })} AS json
      FROM (
        SELECT * FROM mnemosyne.nearest_cues(${PASSED_SCOPE}, _generation, _sketch, _intent, _size)
        ORDER BY distance, cue_id LIMIT _size
      ) near, LATERAL (
        SELECT subject_id, question, turn FROM mnemosyne.cues
        WHERE (scope, reasonlet_id, id) = (_scope, near.reasonlet_id, near.cue_id) OFFSET 0
      ) c, LATERAL (
        SELECT -(embedding <#> _embedding) AS similarity FROM mnemosyne.cue_vectors
        WHERE (scope, reasonlet_id, generation, cue_id)
            = (_scope, near.reasonlet_id, _generation, near.cue_id) OFFSET 0
      ) v
    ), holder AS (
      SELECT reasonlet_id AS id, max(similarity) AS similarity, count(*) AS near,
             ${holderResult.of({ reasonletId: 'reasonlet_id', cues: 'json_agg(json)' })} AS json
      FROM cue GROUP BY reasonlet_id HAVING max(similarity) >= _min_similarity
    ), lineage AS (
      SELECT (SELECT lineage_id FROM mnemosyne.reasonlets WHERE (scope, id) = (_scope, holder.id)) AS id,
             array_agg(holder.id ORDER BY similarity DESC, holder.id) AS holders,
             sum(near) AS near, json_agg(json) AS json,
             sum((SELECT count(*) FROM mnemosyne.cues
                  WHERE (scope, reasonlet_id) = (_scope, holder.id))) AS cues
      FROM holder GROUP BY 1
    )
    SELECT
      coalesce(json_agg(${lineageResult.of({
        holders: 'lineage.json',
        cues: 'lineage.cues',
        versions: 'offered.versions',
      })}), '[]'),
      (SELECT count(*) = _size AND min(similarity) >= _min_similarity AND (
                coalesce(sum(lineage.near), 0) < _size / 2
                OR max(similarity) - min(similarity) < ${TIE}
                OR CASE WHEN count(subject_id) = _size AND min(subject_id) = max(subject_id)
                        THEN mnemosyne.has_other_subjects(${PASSED_SCOPE}, min(subject_id)) END)
       FROM cue) IS TRUE
    INTO lineages, crowded
    FROM lineage, LATERAL (
      SELECT ${candidateVersions('lineage.id', 'lineage.holders', '_available_tools')}
        AS versions OFFSET 0
    ) offered
    WHERE cardinality(offered.versions) > 0;
  END $$;`;

const sourcesResult = result.row({
  lineages: result.list(lineageResult),
  lessons: lessonCandidatesResult,
  rules: rulesResult,
  standings: standingsResult,
  refusals: refusalsResult,
});

const findCandidatesRoutine = new Routine({
  name: 'find_candidates',
  parameters: {
    ...SEARCH_PARAMETERS,
    minSimilarity: 'float8',
    availableTools: 'text[]',
    forAdvice: 'boolean',
    prefetch: 'text[]',
    inheritedKeys: 'text[]',
    graphDigests: 'text[]',
    inheritsRules: 'boolean',
  },
  returns: sourcesResult,
  access: 'read',
  usesVectors: true,
  declare: sql`
    size integer;
    nearest record;`,
  body: sql`
    FOREACH size IN ARRAY ARRAY[_limit, ${CROWDED_READ} * _limit] LOOP
      nearest := mnemosyne.read_candidates(
        _scope, _generation, _embedding, _sketch, _intent, size, _min_similarity,
        -- Advice also weighs the ways that the agent has no tool for.
        CASE WHEN NOT _for_advice THEN _available_tools END);
      EXIT WHEN NOT nearest.crowded;
    END LOOP;
    RETURN ${sourcesResult.of({
      lineages: 'nearest.lineages',
      lessons: sql`CASE WHEN _for_advice
        THEN mnemosyne.lesson_candidates(${PASSED_SCOPE}, _available_tools) ELSE '[]' END`,
      rules: sql`CASE WHEN _for_advice THEN mnemosyne.rules_in_force(${PASSED_SCOPE}, _prefetch) ELSE '[]' END`,
      standings: sql`CASE WHEN _inherited_keys <> '{}'
        THEN mnemosyne.standings_of(${PASSED_SCOPE}, _inherited_keys, _graph_digests) ELSE '[]' END`,
      refusals: REFUSALS,
    })};`,
});

export const routines = [hasOtherSubjects, readCandidates, findCandidatesRoutine];

const compareTexts = (a = '', b = '') => Number(a > b) - Number(a < b);

function toCandidates(lineages: result.Parsed<typeof lineageResult>[]): Candidate[] {
  const candidates = lineages.map(({ holders, cues, versions }) => {
    const details = holders
      .flatMap(({ reasonletId, cues }) => cues.map((cue) => Object.assign(cue, { reasonletId })))
      .sort((a, b) => b.similarity - a.similarity || compareTexts(a.question, b.question));
    return { similarities: details.map(({ similarity }) => similarity), details, cues, versions };
  });
  // The rows come in the order of random ids, which must decide no tie.
  const ageOf = ({ versions }: Candidate) => Number(versions[0]!.reasonlet.createdAt);
  return candidates.sort((a, b) => b.similarities[0]! - a.similarities[0]! || ageOf(a) - ageOf(b));
}

function read(
  context: Context,
  input: z.output<typeof adviceQuery>,
  forAdvice: boolean,
  options: CallOptions,
): Promise<AdviceSources> {
  const { scope, limit, minSimilarity, availableTools, prefetch } = input;
  const search = { ...searchArguments(context, input), minSimilarity };

  async function readOwn(parent: Inheritance, keys: string[]) {
    const inheritsRules = forAdvice && parent.rules.length > 0;
    const inherited = { ...standingArguments(parent, keys), inheritsRules };
    const found = await context.database.call(
      findCandidatesRoutine,
      { ...search, availableTools, forAdvice, prefetch, ...inherited },
      { ...options, replica: context.searchReplicas },
    );
    const candidates = toCandidates(found.lineages);
    const missing = unsettledKeys(candidates, parent).filter((key) => !keys.includes(key));
    if (missing.length > 0) return readOwn(parent, [...keys, ...missing]);
    return { ...found, candidates };
  }

  return context.parents.using(scope, options, async (parent) => {
    const near = parent.nearestCues({ ...search, sketch: toWords(search.sketch) });
    const own = await readOwn(
      parent,
      near.map(({ key }) => key),
    );
    const requiredTools = forAdvice ? undefined : availableTools;
    const candidates = inheritCandidates(own, parent, { near, limit, requiredTools });
    if (!forAdvice) return { candidates, lessons: [] };
    context.parents.noteCurrent(scope, currentCopies(own.standings, parent));
    const lessons = toLessonCandidates(context.payloads, scope, own.lessons);
    return {
      candidates,
      lessons: inheritLessons(lessons, parent, candidates, availableTools),
      rules: inheritRules(own, parent, prefetch),
    };
  });
}

export const findCandidates = operation(
  candidateQuery,
  async (context, input, options) => (await read(context, input, false, options)).candidates,
);

export const findAdviceSources = operation(adviceQuery, (context, input, options) =>
  read(context, input, true, options),
);
