const READING_VERBS = new Set(
  `get list find search look lookup fetch read retrieve query show view describe check count browse
  inspect is has can exist exists valid status info details test`.split(/\s+/),
);
const CHANGING_VERBS = new Set(
  `create add set update edit modify change delete remove cancel send book pay make submit apply
  reset enable disable toggle start stop schedule write post put`.split(/\s+/),
);

/** Whether a tool's name suggests that it only reads. It is a guess, and never a reason to call one. */
export function seemsReadOnly(tool: string): boolean {
  const words = tool.split(/[^\p{L}]+|(?<=\p{Ll})(?=\p{Lu})/u).map((word) => word.toLowerCase());
  const verb = words.findIndex((word) => READING_VERBS.has(word) || CHANGING_VERBS.has(word));
  return (
    READING_VERBS.has(words[verb] ?? '') &&
    !['and', 'or', 'in', 'out'].includes(words[verb + 1] ?? '')
  );
}
