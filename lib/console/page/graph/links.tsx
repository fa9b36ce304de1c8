import type { Overlay } from '../../protocol.js';
import { boxAt, labelSize, MOST_CROSS_LINKS } from './layout.js';
import type { Drawing } from './layout.js';

export const isTangled = ({ links }: Drawing) =>
  links.filter((link) => link.detour).length > MOST_CROSS_LINKS;

/** Hidden from screen readers, which get each step's links as text. */
export function Links(props: { overlay: Overlay; drawing: Drawing; chosen: number }) {
  const { overlay, drawing, chosen } = props;
  const tangled = isTangled(drawing);
  const links = overlay.links
    .map((link, index) => ({ ...link, ...drawing.links[index]! }))
    .filter(({ detour, from, to }) => !(tangled && detour) || from === chosen || to === chosen);
  return (
    <div aria-hidden>
      <svg width={drawing.width} height={drawing.height}>
        <marker
          id="arrow"
          viewBox="0 0 8 8"
          refX={7}
          refY={4}
          markerWidth={6}
          markerHeight={6}
          orient="auto"
        >
          <path d="M0 0L8 4L0 8z" />
        </marker>
        {links.map(({ path, change = '' }) => (
          <path d={path} class={`link ${change}`} />
        ))}
      </svg>
      {links.map(
        ({ condition, change = '', label }) =>
          condition && (
            <bdi
              class={`condition ${change}`}
              title={condition}
              style={boxAt(label, labelSize(condition))}
            >
              {condition}
            </bdi>
          ),
      )}
    </div>
  );
}
