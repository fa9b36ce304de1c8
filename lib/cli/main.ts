#!/usr/bin/env node
import { runProgram } from './program.js';

const interruption = new AbortController();
// Once, so that a second signal ends the process at once.
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());

const flushed = (stream: NodeJS.WriteStream) => new Promise((done) => stream.write('', done));

// A reader such as `head` may leave early.
process.stdout.on('error', () => undefined);

void runProgram(process.argv, interruption.signal).then(async (exitCode) => {
  await Promise.all([flushed(process.stdout), flushed(process.stderr)]);
  // The user's module may hold sockets open.
  process.exit(exitCode);
});
