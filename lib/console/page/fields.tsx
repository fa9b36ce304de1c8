import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { LIMITS } from '../../model/limits.js';
import { count } from './format.js';

/** The share of its limit from which a field counts its characters. */
const COUNTED_FROM = 0.8;

export interface FieldProps {
  label: string;
  name?: string;
  value: string;
  onInput: (value: string) => void;
  optional?: boolean;
  placeholder?: string;
  /** Default: that of a name. */
  limit?: number;
  /** Makes it a text area. */
  rows?: number;
  suggestions?: string[];
  /** Keeps the form from being sent. */
  problem?: string;
  /** A remark under the field. */
  children?: ComponentChildren;
}

/** Refuses text past its limit, where `maxLength` would cut a paste without a word. */
export function TextField(props: FieldProps) {
  const { label, name, value, placeholder, rows, suggestions } = props;
  const { limit = LIMITS.identifierCharacters } = props;
  const id = useId();
  const { length } = [...value.trim()];
  const counted = `${length.toLocaleString('en')} of ${count(limit, 'character')}.`;
  const isBlank = !props.optional && value !== '' && length === 0;
  const problem = length > limit ? `${counted} Shorten it.` : props.problem;

  const field = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  useLayoutEffect(() =>
    field.current?.setCustomValidity(problem ?? (isBlank ? 'Fill this in.' : '')),
  );

  const attributes = {
    ...{ id, name, value, placeholder },
    ref: field,
    required: !props.optional,
    autocomplete: 'off',
    dir: 'auto' as const,
    'aria-describedby': `${id}-remarks`,
    'aria-invalid': problem !== undefined,
    onInput: () => props.onInput(field.current!.value),
  };
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {rows ? (
        <textarea {...attributes} rows={rows} />
      ) : (
        <input {...attributes} list={suggestions && `${id}-suggestions`} />
      )}
      {suggestions && (
        <datalist id={`${id}-suggestions`}>
          {suggestions.map((suggestion) => (
            <option value={suggestion} />
          ))}
        </datalist>
      )}
      <div id={`${id}-remarks`} class="remarks">
        {problem && <p class="refused">{problem}</p>}
        {!problem && length >= limit * COUNTED_FROM && <p>{counted}</p>}
        {props.children}
      </div>
    </div>
  );
}
