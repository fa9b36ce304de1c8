import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Overlay } from '../../protocol.js';
import { titleOf } from '../format.js';
import { boxAt, draw, STEP } from './layout.js';
import { isTangled, Links } from './links.js';
import { StepDetails } from './step-details.js';

const LEGIBLE_ZOOM = 0.7;
const ARROWS = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 } as Record<
  string,
  number
>;

/** The steps are one list box, so the drawing is a single stop for the Tab key. */
export function Diagram({ overlay }: { overlay: Overlay }) {
  const { steps } = overlay;
  const drawing = useMemo(() => draw(overlay), [JSON.stringify(overlay)]);
  const [chosen, setChosen] = useState(
    Math.max(
      0,
      steps.findIndex((step) => step.change),
    ),
  );
  const [zoom, setZoom] = useState(1);
  const viewport = useRef<HTMLDivElement>(null);

  function fit(least: number) {
    const { clientWidth, clientHeight } = viewport.current!;
    const whole = Math.min(1, clientWidth / drawing.width, clientHeight / drawing.height);
    setZoom(Math.max(least, whole));
  }
  useLayoutEffect(() => fit(LEGIBLE_ZOOM), [drawing]);

  function centreOn(index: number) {
    const { x, y } = drawing.steps[index]!;
    const { clientWidth, clientHeight } = viewport.current!;
    viewport.current!.scrollTo(x * zoom - clientWidth / 2, y * zoom - clientHeight / 2);
  }
  useLayoutEffect(() => centreOn(chosen), [zoom]);

  function goTo(index: number) {
    setChosen(index);
    centreOn(index);
    viewport.current!.focus({ preventScroll: true });
  }

  function onKeyDown(event: KeyboardEvent) {
    const index =
      { Home: 0, End: steps.length - 1 }[event.key] ?? chosen + (ARROWS[event.key] ?? NaN);
    if (!steps[index] || event.altKey) return;
    event.preventDefault();
    goTo(index);
  }

  function drag({ pointerType, buttons, movementX, movementY }: PointerEvent) {
    if (pointerType === 'mouse' && buttons === 1)
      viewport.current!.scrollBy(-movementX, -movementY);
  }

  return (
    <div class="frame diagram">
      <div class="stage">
        <div
          class="viewport"
          ref={viewport}
          tabIndex={0}
          role="listbox"
          aria-label="Steps"
          aria-activedescendant={`step-${chosen}`}
          onKeyDown={onKeyDown}
          onPointerMove={drag}
        >
          <div
            class="canvas"
            style={{ width: `${drawing.width}px`, height: `${drawing.height}px`, zoom }}
          >
            <Links overlay={overlay} drawing={drawing} chosen={chosen} />
            {steps.map((step, index) => (
              <div
                id={`step-${index}`}
                role="option"
                aria-selected={index === chosen}
                class={`step ${step.change ?? ''}`}
                data-type={step.type}
                style={boxAt(drawing.steps[index]!, STEP)}
                onClick={() => setChosen(index)}
              >
                <small>
                  <bdi>{step.type}</bdi> <b>{step.change}</b>
                </small>
                <bdi>{titleOf(step)}</bdi>
              </div>
            ))}
          </div>
        </div>
        {isTangled(drawing) && (
          <p class="hint">Too many links to draw. Choose a step to see all of its own.</p>
        )}
        <div class="zoom" role="group" aria-label="Zoom">
          <button aria-label="Zoom out" onClick={() => setZoom(Math.max(0.01, zoom / 1.4))}>
            −
          </button>
          <button aria-label="Zoom in" onClick={() => setZoom(Math.min(2, zoom * 1.4))}>
            +
          </button>
          <button onClick={() => fit(0.01)}>Fit</button>
        </div>
      </div>
      <div class="inspector" role="group" aria-label="Chosen step">
        <StepDetails overlay={overlay} index={chosen} onFollow={goTo} />
      </div>
    </div>
  );
}
