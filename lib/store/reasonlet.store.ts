import type { Readable } from 'node:stream';
import type { Execution } from '../model/execution.js';
import { toolsOf } from '../model/graph.js';
import type { Impact, ImpactQuery } from '../model/impact/impact.types.js';
import type { Lesson } from '../model/lesson.js';
import { LIMITS } from '../model/limits.js';
import type { Playbook } from '../model/playbook.js';
import type { ReasonletWithMetrics } from '../model/reasonlet.js';
import { attempt, MnemosyneException, unwrap } from '../model/result.js';
import type { Result } from '../model/result.js';
import { checkPrunePolicy } from '../model/retention.js';
import type { CheckedPrunePolicy, PrunePolicy, PruneReport } from '../model/retention.js';
import type { CallOptions, CaptureOptions } from './call-options.js';
import type * as Editing from './editing.types.js';
import type * as Lessons from './lessons.types.js';
import { perform } from './perform.js';
import type { ApplyPlaybookInput, ApplyReport, PlaybookQuery } from './playbook.types.js';
import type * as Rules from './rules.types.js';
import type * as Store from './store.types.js';
import type * as Supervision from './supervision.types.js';

/**
 * Storage and vector search. This class is both the injection token and the port: a host's own
 * store implements the abstract methods, and may override the others.
 */
export abstract class ReasonletStore {
  /** The length of every embedding. */
  abstract readonly dimensions: number;

  /** Whether `prune` takes `leftoversEndedBefore`. */
  readonly supportsLeftoverPruning: boolean = false;

  /** Records a run, and stores its graph unless the scope holds it already. */
  abstract remember(
    input: Store.RememberInput,
    options?: CaptureOptions,
  ): Promise<Result<Store.RememberReceipt>>;

  /**
   * The active Reasonlets whose nearest cues are most similar, best first, ties by id. It fills its
   * limit whenever the scope has that many.
   */
  abstract search(
    input: Store.SearchInput,
    options?: CallOptions,
  ): Promise<Result<Store.SearchHit[]>>;

  abstract recordExecution(
    input: Store.RecordExecutionInput,
    options?: CaptureOptions,
  ): Promise<Result<Store.RunReceipt>>;

  /**
   * Records a person's verdict, which overrides any other and can be changed later. A run that is
   * now a failure withdraws its cue, unless that is the procedure's only one. Feedback on an open
   * task counts when the task ends.
   */
  abstract recordFeedback(input: Store.FeedbackInput, options?: CallOptions): Promise<Result<void>>;

  abstract get(
    input: Store.ReasonletRef,
    options?: CallOptions,
  ): Promise<Result<ReasonletWithMetrics>>;

  /**
   * Deletes everything in a scope, with its subjects' markers. A hash of the scope's name stays for
   * a day, to refuse captures that were under way. In your own transaction it needs READ COMMITTED.
   */
  abstract eraseScope(
    input: Store.ScopeRef,
    options?: CallOptions,
  ): Promise<Result<Store.EraseReport>>;

  /**
   * Deletes a person's runs, feedback, payloads and cues, and subtracts the runs from the counters.
   * Runs that were pruned earlier stay counted, with no link to the person. In your own transaction
   * it needs READ COMMITTED.
   *
   * - A Reasonlet that they first supplied goes too. If it was retired, a hash of its graph stays.
   * - An impersonal one stays if it is defined or retired, or has anyone else's runs or cues.
   * - Other people's runs and versions stay, and their cues go to another version if there is one.
   * - A later capture that began before the erase, or that repeats an erased run's
   *   `idempotencyKey`, is `InvalidState`.
   */
  abstract eraseSubject(
    input: Store.SubjectRef,
    options?: CallOptions,
  ): Promise<Result<Store.EraseReport>>;

  /** Remembers each capture in order, and gives a result for each. */
  async rememberMany(
    inputs: Store.RememberInput[],
    options?: CaptureOptions,
  ): Promise<Result<Store.RememberReceipt>[]> {
    const results: Result<Store.RememberReceipt>[] = [];
    for (const input of inputs) results.push(await this.remember(input, options));
    return results;
  }

  /** The candidates that `recall` ranks. This default builds them from the results of `search`. */
  findCandidates(
    { minSimilarity, availableTools, limit, ...search }: Store.CandidateQuery,
    options?: CallOptions,
  ): Promise<Result<Store.Candidate[]>> {
    return attempt(async () => {
      const hits = unwrap(await this.search({ ...search, limit: LIMITS.pageSize }, options));
      const lineages = new Map<string, Store.Candidate>();
      for (const { reasonlet, metrics, similarity } of hits) {
        if (similarity < minSimilarity || metrics.successes === 0) continue;
        if (toolsOf(reasonlet.graph).some((tool) => availableTools?.includes(tool) === false)) {
          continue;
        }
        const lineage = lineages.get(reasonlet.lineageId) ?? { similarities: [], versions: [] };
        lineage.similarities.push(similarity);
        lineage.versions.push({ reasonlet, metrics, recentVerdicts: [], authored: false });
        lineages.set(reasonlet.lineageId, lineage);
      }
      return [...lineages.values()].slice(0, limit);
    });
  }

  /** What `advise` reads, in one call. This default has no lessons. */
  async findAdviceSources(
    query: Lessons.AdviceQuery,
    options?: CallOptions,
  ): Promise<Result<Lessons.AdviceSources>> {
    const found = await this.findCandidates(query, options);
    return found.ok ? { ok: true, value: { candidates: found.value, lessons: [] } } : found;
  }

  /**
   * Installs a procedure that people wrote. Each key has its own lineage, with one version in
   * force, and a new key adopts the lineage of a learned procedure with its graph. An approved
   * departure stays in force until it is retired or erased, or `define` gets a changed input.
   */
  define(_input: Store.DefineInput, _options?: CallOptions): Promise<Result<Store.DefineReceipt>> {
    return unsupported('define');
  }

  /** What a definition says, and what it said before. */
  getDefinition(
    _input: Editing.DefinitionRef,
    _options?: CallOptions,
  ): Promise<Result<Editing.DefinitionHistory>> {
    return unsupported('getDefinition');
  }

  /** The definitions in force, the lessons that people wrote, and the rules. */
  readPlaybook(_input: PlaybookQuery, _options?: CallOptions): Promise<Result<Playbook>> {
    return unsupported('readPlaybook');
  }

  /** Brings the scope in line with a playbook, whole or not at all. */
  applyPlaybook(_input: ApplyPlaybookInput, _options?: CallOptions): Promise<Result<ApplyReport>> {
    return unsupported('applyPlaybook');
  }

  /**
   * The scope's Reasonlets, newest first. Those that wait for review come most used first, with at
   * most five departures from each definition. `lineage` gives them all.
   */
  list(
    _input: Store.ListInput,
    _options?: CallOptions,
  ): Promise<Result<Store.Page<ReasonletWithMetrics>>> {
    return unsupported('list');
  }

  /**
   * One entry for each lineage, for which it reads the whole scope. This default gives what `list`
   * does, and cannot search or sort.
   */
  listProcedures(
    { search, orderBy = 'created', ...input }: Supervision.ProceduresQuery,
    options?: CallOptions,
  ): Promise<Result<Store.Page<Supervision.ProcedureEntry>>> {
    if (search !== undefined || orderBy !== 'created') return unsupported('searching or sorting');
    return this.list(input, options);
  }

  /** How the stored runs since a time went, by day and by Reasonlet. */
  activity(
    _input: Supervision.ActivityQuery,
    _options?: CallOptions,
  ): Promise<Result<Supervision.Activity>> {
    return unsupported('activity');
  }

  /** Compares the runs that were given learned advice with those that a holdout kept it from. */
  impact(_input: ImpactQuery, _options?: CallOptions): Promise<Result<Impact>> {
    return unsupported('impact');
  }

  /** The questions that lead to this Reasonlet's lineage, newest first. They are people's own words. */
  listQuestions(
    _input: Supervision.QuestionsQuery,
    _options?: CallOptions,
  ): Promise<Result<Store.Page<Supervision.KnownQuestion>>> {
    return unsupported('listQuestions');
  }

  /** The tools that the scope's runs have called, by name, for which it reads the whole scope. */
  listTools(_input: Store.ScopeRef, _options?: CallOptions): Promise<Result<Editing.KnownTool[]>> {
    return unsupported('listTools');
  }

  /** Every version in this Reasonlet's lineage, oldest first. */
  lineage(
    _input: Store.ReasonletPageInput,
    _options?: CallOptions,
  ): Promise<Result<Store.Page<ReasonletWithMetrics>>> {
    return unsupported('lineage');
  }

  /** This Reasonlet's finished executions, latest first. */
  listExecutions(
    _input: Store.RunsQuery,
    _options?: CallOptions,
  ): Promise<Result<Store.Page<Execution>>> {
    return unsupported('listExecutions');
  }

  /** Makes a Reasonlet active. Under a definition, it supersedes the version in force. */
  approve(_input: Supervision.DecisionInput, _options?: CallOptions): Promise<Result<void>> {
    return unsupported('approve');
  }

  /** Retires a Reasonlet that waits for review. */
  reject(_input: Supervision.DecisionInput, _options?: CallOptions): Promise<Result<void>> {
    return unsupported('reject');
  }

  /**
   * Takes a Reasonlet out of use for good, so that neither `remember` nor `define` brings its graph
   * back. Its cues go to the newest version that has worked. It is refused while an unfinished
   * execution needs it. A retired definition leaves no version in force.
   */
  retire(_input: Supervision.DecisionInput, _options?: CallOptions): Promise<Result<void>> {
    return unsupported('retire');
  }

  /** Renames each version of a learned lineage that is not retired. Later ones inherit the name. */
  rename(_input: Supervision.RenameInput, _options?: CallOptions): Promise<Result<void>> {
    return unsupported('rename');
  }

  /**
   * Adds a lesson that a person wrote, which is shown at once. Adding it again gives the same id,
   * and restores it if it was retired. Past 100 in a scope, or 20 on a tool, it is `InvalidState`.
   */
  addLesson(
    _input: Lessons.AddLessonInput,
    _options?: CallOptions,
  ): Promise<Result<{ lessonId: string }>> {
    return unsupported('addLesson');
  }

  /** The scope's lessons, newest first. */
  listLessons(
    _input: Lessons.LessonsQuery,
    _options?: CallOptions,
  ): Promise<Result<Store.Page<Lesson>>> {
    return unsupported('listLessons');
  }

  /** Lets a lesson be shown, and fixes its text. */
  approveLesson(
    _input: Lessons.LessonDecisionInput,
    _options?: CallOptions,
  ): Promise<Result<void>> {
    return unsupported('approveLesson');
  }

  /** Stops a lesson from being shown, and runs from bringing it back. */
  retireLesson(_input: Lessons.LessonDecisionInput, _options?: CallOptions): Promise<Result<void>> {
    return unsupported('retireLesson');
  }

  /**
   * Adds a check that holds until it is met. Adding it again gives the same id. Checks that need
   * each other in a circle are `InvalidState`, as are over 20 written or approved rules on a tool.
   */
  addCheck(
    _input: Rules.AddCheckInput,
    _options?: CallOptions,
  ): Promise<Result<{ ruleId: string }>> {
    return unsupported('addCheck');
  }

  /** The scope's rules, newest first. */
  listRules(
    _input: Rules.RulesQuery,
    _options?: CallOptions,
  ): Promise<Result<Store.Page<Rules.ListedRule>>> {
    return unsupported('listRules');
  }

  /** Puts a rule in force for good. An approved check holds until it is met. */
  approveRule(_input: Rules.RuleDecisionInput, _options?: CallOptions): Promise<Result<void>> {
    return unsupported('approveRule');
  }

  /** Takes a rule out of force, and keeps runs from bringing it back. */
  retireRule(_input: Rules.RuleDecisionInput, _options?: CallOptions): Promise<Result<void>> {
    return unsupported('retireRule');
  }

  /**
   * One snapshot of the scope, as a stream of JSON Lines, whose errors are the export's failures.
   * It holds a connection until it ends, is destroyed, or goes unread for `timeouts.maintenanceMs`.
   * With a `manager`, read it before the transaction ends.
   */
  exportScope(_input: Store.ScopeRef, _options?: CallOptions): Promise<Result<Readable>> {
    return unsupported('exportScope');
  }

  /** One person's data and nobody else's, as a stream of JSON Lines. */
  exportSubject(_input: Store.SubjectRef, _options?: CallOptions): Promise<Result<Readable>> {
    return unsupported('exportSubject');
  }

  /**
   * Imports what `exportScope` wrote, whole or not at all. Ids are kept, so a repeat adds nothing,
   * and a later export adds what is new. For a definition, the later `define` or `approve` holds.
   *
   * - `InvalidState`: a run went on differently in both, the scope holds a graph, version or key
   *   under another id, or a Reasonlet ran on both sides and too few runs are left to add up its
   *   counters.
   * - `Validation`: another model or dimensions, a bad line, or a file that was cut short.
   * - `Unavailable`: the source was silent for `timeouts.maintenanceMs`.
   */
  importScope(
    _input: Store.ImportInput,
    _options?: CallOptions,
  ): Promise<Result<Store.ImportReport>> {
    return unsupported('importScope');
  }

  /**
   * Deletes what is older than the cutoffs. Each batch commits by itself, unless there is a
   * `manager`, and after a failure `error.detail.pruned` counts what was done. A malformed policy
   * throws a `TypeError`.
   */
  prune(policy: PrunePolicy, options?: CallOptions): Promise<Result<PruneReport>> {
    return perform('store.prune', options, async () => {
      const checked = checkPrunePolicy(policy);
      if (checked.leftoversEndedBefore && !this.supportsLeftoverPruning) {
        return unwrap(await unsupported('pruning leftovers'));
      }
      return unwrap(await this.applyPrunePolicy(checked, options));
    });
  }

  /** Override this to let your own store prune. */
  protected applyPrunePolicy(
    _policy: CheckedPrunePolicy,
    _options?: CallOptions,
  ): Promise<Result<PruneReport>> {
    return unsupported('prune');
  }
}

function unsupported(capability: string): Promise<Result<never>> {
  const message = `this store does not support ${capability}`;
  return Promise.resolve(new MnemosyneException('Unsupported', message).toResult());
}
