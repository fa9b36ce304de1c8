import { useQuery } from '../loading.js';

export function Instructions({ text }: { text?: string }) {
  if (text === undefined) return null;
  return (
    <section aria-labelledby="instructions-title">
      <h3 id="instructions-title">Instructions</h3>
      <p class="frame instructions" tabIndex={0} dir="auto">
        {text}
      </p>
    </section>
  );
}

/** A scope's copy of an inherited procedure holds only its steps. */
export function InheritedInstructions({ definitionKey }: { definitionKey: string }) {
  return (
    <Instructions text={useQuery('inheritedInstructions', { key: definitionKey }).value?.text} />
  );
}
