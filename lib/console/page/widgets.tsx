import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Metrics, ReasonletStatus } from '../../model/reasonlet.js';
import type { Summary } from '../protocol.js';
import { ago, count, exactTime, isLong, percent } from './format.js';
import type { Loaded, Pages } from './loading.js';
import { choiceOf, setParams } from './route.js';
import { useShell } from './shell.js';

export const STATUSES: Record<ReasonletStatus, string> = {
  active: 'Active',
  pending_review: 'Waiting for review',
  superseded: 'Superseded',
  retired: 'Retired',
};

export function Status({ status, definitionKey }: Pick<Summary, 'status' | 'definitionKey'>) {
  const inForce = status === 'active' && definitionKey;
  return <span class={`badge ${status}`}>{inForce ? 'In force' : STATUSES[status]}</span>;
}

/** Never clipped. Default names that the store had to cut short are told apart by the id. */
export function Name({ id, name }: Pick<Summary, 'id' | 'name'>) {
  return (
    <span class={isLong(name) ? 'name long' : 'name'}>
      <bdi>{name}</bdi>
      {name.endsWith('…') && <code class="muted"> {id.slice(0, 8)}</code>}
    </span>
  );
}

/** The title of what has just opened, or changed its `state`. The keyboard and screen readers go to it. */
export function Heading(props: { long?: boolean; state?: string; children: ComponentChildren }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => heading.current?.focus(), [props.state]);
  return (
    <h2 id="heading" class={props.long ? 'long' : undefined} tabIndex={-1} ref={heading}>
      {props.children}
    </h2>
  );
}

export function Time({ value }: { value: string }) {
  return (
    <time dateTime={value} title={exactTime(value)}>
      {ago(value)}
    </time>
  );
}

export function TrackRecord({ runs, successes }: Pick<Metrics, 'runs' | 'successes'>) {
  if (runs === 0) return <span class="record muted">No runs yet</span>;
  return (
    <span class="record">
      <span class="bar">
        <span style={{ width: percent(successes / runs) }} />
      </span>
      {percent(successes / runs)} of {count(runs, 'run')}
    </span>
  );
}

export function Figure(props: {
  label: string;
  note: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div>
      <dt>{props.label}</dt>
      <dd class="value">{props.children}</dd>
      <dd class="muted">{props.note}</dd>
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

/** Chooses the value of a parameter of the address. The first choice is the default. */
export function Select(props: { label: string; param: string; choices: Record<string, string> }) {
  const { label, param, choices } = props;
  const chosen = choiceOf(choices, useShell().route.params[param]) ?? Object.keys(choices)[0];
  return (
    <select
      aria-label={label}
      value={chosen}
      onChange={(event) => setParams({ [param]: event.currentTarget.value })}
    >
      {Object.entries(choices).map(([value, name]) => (
        <option value={value}>{name}</option>
      ))}
    </select>
  );
}

/** Sets a parameter of the address to `value`, or leaves it out. */
export function Checkbox(props: { param: string; value: string; children: ComponentChildren }) {
  const { param, value } = props;
  return (
    <label class="choice">
      <input
        type="checkbox"
        checked={useShell().route.params[param] === value}
        onChange={(event) => setParams({ [param]: event.currentTarget.checked ? value : '' })}
      />
      {props.children}
    </label>
  );
}

export function Problem({ message }: { message: string }) {
  if (!message) return null;
  return (
    <p class="problem" role="alert">
      {message}
    </p>
  );
}

export function Await<T>(props: {
  loaded: Loaded<T | undefined>;
  children: (value: T) => ComponentChildren;
}) {
  const { value, failure } = props.loaded;
  if (value !== undefined) return <>{props.children(value)}</>;
  // The shell tells of an outage, once for the whole page.
  if (failure?.remedy) return <p class="loading">Not loaded</p>;
  if (failure) return <Problem message={failure.message} />;
  return (
    <p class="loading" role="status">
      Loading…
    </p>
  );
}

/** Stands right after its list, and hands the focus to the first item that it adds. */
export function More({ pages, noun }: { pages: Pages<unknown>; noun: string }) {
  const extended = useRef<{ list: Element; length: number }>(undefined);
  useLayoutEffect(() => {
    const added = extended.current?.list.children[extended.current.length];
    if (!added) return;
    extended.current = undefined;
    (added.querySelector('a') ?? (added as HTMLElement)).focus();
  }, [pages.items.length]);

  function showMore({ currentTarget }: Event) {
    const list = (currentTarget as Element).previousElementSibling!;
    extended.current = { list, length: list.children.length };
    pages.more?.();
  }

  if (!pages.more) return null;
  return (
    <button class="more" onClick={showMore}>
      Show more {noun}
    </button>
  );
}
