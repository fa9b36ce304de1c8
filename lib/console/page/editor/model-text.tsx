import { useEffect, useState } from 'preact/hooks';
import type { DefinitionText } from '../../../store/editing.types.js';
import { call, conceal } from '../api.js';
import { useLoad } from '../loading.js';
import { Await } from '../widgets.js';

const TYPING_PAUSE_MS = 300;

/** What a model is told of a definition. It follows `text` once that has stopped changing. */
export function ModelText({ text: { name, graph, instructions } }: { text: DefinitionText }) {
  const latest = JSON.stringify({ name, graph, instructions });
  const [settled, setSettled] = useState(latest);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(latest), TYPING_PAUSE_MS);
    return () => clearTimeout(timer);
  }, [latest]);

  const loaded = useLoad(
    'preview',
    (signal) => call('preview', conceal({ name: name || 'Untitled', graph, instructions }), signal),
    { trigger: settled },
  );
  return (
    <Await loaded={loaded}>
      {({ text }) => (
        <pre class="frame model-text" tabIndex={0} dir="auto">
          {text}
        </pre>
      )}
    </Await>
  );
}
