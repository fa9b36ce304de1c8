import { IsBoolean, ValidateNested, validateSync } from 'class-validator';
import type { ValidationError } from 'class-validator';
import { EMBEDDER_SHAPE, embedderSchema } from '../model/embedder-input.js';
import { HNSW_RULE, meetsHnswRule, RANGES } from '../model/limits.js';
import { DEFAULT_WEIGHTS } from '../recall/ranking.options.js';
import type { MnemosyneOptions, Timeouts } from './mnemosyne.options.js';
import {
  HasMethods,
  Is,
  IsFunction,
  IsIntIn,
  IsNumberIn,
  NUMERIC_RULES,
} from './option.decorators.js';

type Options = MnemosyneOptions;

class TimeoutSettings implements Timeouts {
  @IsIntIn(RANGES.milliseconds) databaseMs = 10_000;
  @IsIntIn(RANGES.milliseconds) maintenanceMs = 600_000;
  @IsIntIn(RANGES.milliseconds) embedderMs = 10_000;
  @IsIntIn(RANGES.milliseconds) guardMs = 5_000;
  @IsIntIn(RANGES.milliseconds) evaluatorMs = 30_000;
  @IsIntIn(RANGES.milliseconds) intentExtractorMs = 5_000;
  @IsIntIn(RANGES.milliseconds) selectorMs = 10_000;
}

class RankingSettings {
  @IsNumberIn({ min: 0, max: 1 }) agentWeight = DEFAULT_WEIGHTS.agentWeight;
  @IsNumberIn({ min: 0.01, max: 0.99 }) prior = DEFAULT_WEIGHTS.prior;
  @IsNumberIn({ min: 0.1, max: 1000 }) priorRuns = DEFAULT_WEIGHTS.priorRuns;
  @IsNumberIn({ min: 0, max: 10 }) reliabilityWeight = DEFAULT_WEIGHTS.reliabilityWeight;
  @IsNumberIn({ min: -1, max: 1 }) minSimilarity?: number;
  @IsNumberIn({ min: -1, max: 0.9999 }) unrelatedSimilarity?: number;
}

/** The options, checked and with their defaults. Also their injection token. */
export class MnemosyneSettings implements Options {
  @IsIntIn(RANGES.dimensions, { required: true }) dimensions!: number;
  @IsIntIn(RANGES.hnswM) hnswM = 16;
  @IsIntIn(RANGES.hnswEfConstruction) hnswEfConstruction = 64;

  @Is(
    'a PostgreSQL DataSource or an injection token',
    (value) => isPostgres(value) || isToken(value),
  )
  dataSource: Options['dataSource'];

  @Is(EMBEDDER_SHAPE, (value) => embedderSchema.safeParse(value).success)
  embedder: Options['embedder'];

  @IsFunction() currentManager: Options['currentManager'];
  @IsFunction() withTenant: Options['withTenant'];
  @IsFunction() scopes: Options['scopes'];
  @IsFunction() parentScope: Options['parentScope'];
  @IsFunction() guard: Options['guard'];
  @IsFunction() evaluator: Options['evaluator'];
  @IsFunction() intentExtractor: Options['intentExtractor'];
  @IsFunction() selector: Options['selector'];
  @HasMethods('encode', 'decode') payloadCodec: Options['payloadCodec'];
  @HasMethods('remember', 'findCandidates') store: Options['store'];
  @HasMethods('start', 'step') executions: Options['executions'];
  @IsBoolean({ message: 'a boolean' }) requireReview = false;
  @IsBoolean({ message: 'a boolean' }) searchReplicas = false;
  @ValidateNested() ranking = new RankingSettings();
  @ValidateNested() timeouts = new TimeoutSettings();
}

export function isPostgres(dataSource: unknown): boolean {
  return (dataSource as { options?: { type?: string } } | null)?.options?.type === 'postgres';
}

function isToken(value: unknown): boolean {
  return ['string', 'symbol', 'function'].includes(typeof value);
}

/** Copies the options onto the defaults. Unknown ones are copied too, for the validator to refuse. */
function assign<T extends object>(settings: T, options: object): T {
  const target = settings as Record<string, unknown>;
  for (const [name, value] of Object.entries(options) as [string, unknown][]) {
    const nested = target[name];
    if (value === undefined) continue;
    if (nested instanceof Object && typeof value === 'object' && value) assign(nested, value);
    else target[name] = name !== 'dataSource' && isNumeral(value) ? Number(value) : value;
  }
  return settings;
}

function isNumeral(value: unknown): boolean {
  return typeof value === 'string' && /^\s*\d+(\.\d+)?\s*$/.test(value);
}

function outOfRange(option: string, allowed: string, value: unknown): RangeError {
  const shown = typeof value === 'string' ? `"${value}"` : String(value);
  return new RangeError(`Mnemosyne option ${option} must be ${allowed}, but is ${shown}`);
}

function toError(
  { property, value, constraints = {}, children }: ValidationError,
  prefix = '',
): Error {
  const option = prefix + property;
  if (children?.[0]) return toError(children[0], `${option}.`);
  if (constraints.whitelistValidation) return new TypeError(`Unknown Mnemosyne option ${option}`);

  // Only a numeric option's value is shown. Others may hold credentials.
  const range = NUMERIC_RULES.map((rule) => constraints[rule]).find(Boolean);
  if (range) return outOfRange(option, range, value);
  const type = constraints.nestedValidation ? 'an object' : Object.values(constraints)[0];
  return new TypeError(`Mnemosyne option ${option} must be ${type}`);
}

export function checkOptions(options: MnemosyneOptions): MnemosyneSettings {
  const settings = assign(new MnemosyneSettings(), options ?? {});
  const [error] = validateSync(settings, {
    whitelist: true,
    forbidNonWhitelisted: true,
    skipUndefinedProperties: true,
  });
  if (error) throw toError(error);
  if (!meetsHnswRule(settings)) {
    throw outOfRange('hnswEfConstruction', HNSW_RULE, settings.hnswEfConstruction);
  }
  if (settings.scopes && !settings.withTenant) {
    throw new TypeError('Mnemosyne option scopes needs withTenant');
  }
  for (const option of ['withTenant', 'parentScope'] as const) {
    if (settings.store && settings[option]) {
      throw new TypeError(`Mnemosyne option ${option} does not apply to a custom store`);
    }
  }
  if (settings.store && settings.store.dimensions !== settings.dimensions) {
    const found = `${settings.dimensions}, but the store's are ${settings.store.dimensions}`;
    throw new RangeError(`Mnemosyne option dimensions is ${found}`);
  }
  return settings;
}
