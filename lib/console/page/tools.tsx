import { createContext } from 'preact';
import type { ComponentChildren } from 'preact';
import { useContext } from 'preact/hooks';
import type { KnownTool } from '../../store/editing.types.js';
import { commonSubsequence } from '../common-subsequence.js';
import { TextField } from './fields.js';
import type { FieldProps } from './fields.js';
import { useQuery } from './loading.js';

/** The share of their letters that two names have in common if one is the other, mistyped. */
const ALIKE_FROM = 0.75;

const ToolsContext = createContext<KnownTool[] | undefined>(undefined);

/** Loads the tools that runs have called, for the fields inside it. Without them, those are plain fields. */
export function KnownTools({ children }: { children: ComponentChildren }) {
  const { value } = useQuery('tools', {}, { once: true });
  return <ToolsContext value={value?.tools}>{children}</ToolsContext>;
}

const lettersOf = (name: string) => name.toLowerCase().match(/[\p{L}\p{N}]/gu) ?? [];

function likeness(a: string, b: string): number {
  const [x, y] = [lettersOf(a), lettersOf(b)];
  return (2 * commonSubsequence(x, y).length) / (x.length + y.length);
}

function closestTo(typed: string, names: string[]): string | undefined {
  const alike = names
    .map((name) => ({ name, share: likeness(typed, name) }))
    .filter(({ share }) => share >= ALIKE_FROM);
  return alike.sort((a, b) => b.share - a.share)[0]?.name;
}

interface RemarkProps {
  typed: string;
  known: string[] | undefined;
  deed: string;
  onChoose: (name: string) => void;
}

/** Only a remark, since the name may be new. */
function UnknownName({ typed, known, deed, onChoose }: RemarkProps) {
  if (!typed || !known || known.includes(typed)) return null;
  const closest = closestTo(typed, known);
  return (
    <p class="caution">
      No run here is known to have {deed} “<bdi>{typed}</bdi>”. Names must match exactly.{' '}
      {closest && (
        <button type="button" onClick={() => onChoose(closest)}>
          Use <bdi>{closest}</bdi>
        </button>
      )}
    </p>
  );
}

const useToolNames = () => useContext(ToolsContext)?.map(({ name }) => name);

export function ToolField(props: FieldProps) {
  const known = useToolNames();
  return (
    <TextField {...props} suggestions={known ?? []}>
      <UnknownName
        typed={props.value.trim()}
        known={known}
        deed="called"
        onChoose={props.onInput}
      />
    </TextField>
  );
}

/** A name in a list with commas, less the ! that may follow it. */
const LISTED_NAME = /[^,\s!]([^,]*[^,\s!])?/g;

export function ToolListField(props: FieldProps) {
  const { value, onInput } = props;
  const known = useToolNames();
  const finished = value.slice(0, value.lastIndexOf(',') + 1);
  const replace = (typed: string) => (name: string) =>
    onInput(value.replace(LISTED_NAME, (listed) => (listed === typed ? name : listed)));
  return (
    <TextField
      {...props}
      limit={Infinity}
      suggestions={known?.map((name) => `${finished} ${name}`.trim()) ?? []}
    >
      {[...new Set(value.match(LISTED_NAME))].map((typed) => (
        <UnknownName typed={typed} known={known} deed="called" onChoose={replace(typed)} />
      ))}
    </TextField>
  );
}

export function ArgumentField({ tool, ...props }: FieldProps & { tool: string }) {
  const known = useContext(ToolsContext)?.find(({ name }) => name === tool)?.arguments;
  return (
    <TextField {...props} suggestions={known ?? []}>
      <UnknownName
        typed={props.value.trim()}
        known={known}
        deed="passed"
        onChoose={props.onInput}
      />
    </TextField>
  );
}
