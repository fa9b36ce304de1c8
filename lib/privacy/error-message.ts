import { errorTextOf } from '../transcript/error-value.js';

/** Python ends with the message, and every other runtime begins with it. */
const READ_CHARACTERS = 8_000;

const PYTHON_TRACEBACK = 'Traceback (most recent call last):';
/** The last frame, with its indented source lines. The exception follows. */
const THROUGH_LAST_PYTHON_FRAME = /^[^]*\n +File ".*(?:\n[ \t].*)*\n/;

/** Where a stack, or a framework's advice to the model, begins. */
const TRAILERS = [
  /\n[ \t]+at \S/, // JavaScript, Java and .NET
  /\n[ \t]*(?:---> |Caused by: )/,
  /\n[ \t]*(?:from )?\S+:\d+:in /, // Ruby
  / \([\w:]+Error\)$/,
  /\ngoroutine \d+ \[/,
  / in \S+\.php(?::| on line )\d+/,
  /\n(?:Stack trace:|stack backtrace:|note: run with )/, // PHP and Rust
  /\n[ \t]*Please fix (?:your|the) /i,
];

/** What runtimes and frameworks put before the message, outermost first. */
const LEADERS = [
  /^(?:error\s*:\s*)+/i,
  /^An error occurred while running the tool\. Please try again\. (?:Error: )*/,
  /^(?:MCP error -?\d+: |Error (?:executing|calling) tool \S+: )+/,
  /^\S+:\d+\n.*\n *\^+\n+(?:Error: )?/, // Node's excerpt of the source
  /^(?:Exception in thread ".*?"|Unhandled exception\.|(?:PHP )?Fatal error: +Uncaught|panic:) /,
  /^thread '.*?'(?: \(\d+\))? panicked at \S+\n/,
  /^\S+:\d+:in [`'].*?': /, // Ruby
  /^(?:(?:\w+[.\\])+\w*(?:Exception|Error)(?: \(\w+\))?: )+/,
];

/** Python's `repr` of an exception, whose quotes would have the message masked. */
const PYTHON_REPR = /^\w+(?:Error|Exception)\((['"])(.*)\1\)$/;

/** The part of an error's text that says what went wrong, whichever runtime wrote it. */
export function messageOf(error: string): string {
  const isPython = error.includes(PYTHON_TRACEBACK);
  const read = isPython ? error.slice(-READ_CHARACTERS) : error.slice(0, READ_CHARACTERS);
  let text = read.replaceAll('\r\n', '\n');
  if (isPython) text = text.replace(THROUGH_LAST_PYTHON_FRAME, '');
  for (const leader of LEADERS) text = text.trimStart().replace(leader, '');
  for (const trailer of TRAILERS) text = text.split(trailer, 1)[0]!;
  text = text.trim().replace(PYTHON_REPR, '$2');

  // HTTP clients append the response's body.
  const bodyAt = text.indexOf('{"');
  const inBody = bodyAt === -1 ? undefined : errorTextOf(text.slice(bodyAt));
  return inBody === undefined ? text : text.slice(0, bodyAt) + inBody;
}
