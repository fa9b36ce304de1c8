import { isMap, isNode, isScalar, LineCounter, parseDocument, stringify } from 'yaml';
import type { Document } from 'yaml';
import * as z from 'zod';
import { firstProblem } from '../../model/fields.js';
import { MnemosyneException } from '../../model/result.js';

export function badLine(file: string, line: number, message: string): MnemosyneException {
  return new MnemosyneException('Validation', `${file}:${line}: ${message}`);
}

/** YAML from a file, or from a part of one, whose errors name their line. */
export class YamlSource {
  private readonly lines = new LineCounter();
  private readonly document: Document;

  constructor(
    private readonly file: string,
    text: string,
    private readonly firstLine = 1,
    /** With `failsafe`, every scalar is text. */
    schema: 'core' | 'failsafe' = 'core',
  ) {
    this.document = parseDocument(text, { schema, lineCounter: this.lines, prettyErrors: false });
    const [problem] = [...this.document.errors, ...this.document.warnings];
    if (problem) throw badLine(file, this.lineAt(problem.pos[0]), problem.message);
  }

  parse<T>(schema: z.ZodType<T>): T {
    const parsed = schema.safeParse(this.toValue());
    if (parsed.success) return parsed.data;
    const [issue] = parsed.error.issues;
    const { path, message } = firstProblem(parsed.error);
    throw this.problemAt(
      path,
      message,
      issue?.code === 'unrecognized_keys' ? issue.keys[0] : undefined,
    );
  }

  /** The error for a value, or for one of its keys. A value that is missing has its parent's line. */
  problemAt(path: PropertyKey[], message: string, key?: string): MnemosyneException {
    const nodes = [...path.keys(), path.length].map((length) =>
      this.document.getIn(path.slice(0, length), true),
    );
    const node = nodes.findLast(isNode);
    const keys = isMap(node) ? node.items.map((pair) => pair.key).filter(isScalar) : [];
    const [offset = 0] = (keys.find(({ value }) => value === key) ?? node)?.range ?? [];
    const field = z.core.toDotPath(path);
    return badLine(this.file, this.lineAt(offset), field ? `${field}: ${message}` : message);
  }

  private toValue(): unknown {
    try {
      return this.document.toJS() ?? {};
    } catch (error) {
      // An alias that is unknown, or that expands too far.
      throw badLine(this.file, this.firstLine, (error as Error).message);
    }
  }

  private lineAt(offset: number): number {
    return this.firstLine + Math.max(0, this.lines.linePos(offset).line - 1);
  }
}

/** Keeps each value on one line, so that an edit shows as one in a diff. */
export function toYaml(value: unknown): string {
  return stringify(value, { lineWidth: 0, blockQuote: false, aliasDuplicateObjects: false });
}

/** A list that may be absent, or left empty as in `lessons:`. */
export const listOrNothing = <T>(element: z.ZodType<T>) =>
  z.preprocess((list) => list ?? [], z.array(element));

/** How much of a digest a file holds, to show that `pull` wrote it. */
export const stampOf = (digest: string) => digest.slice(0, 12);
