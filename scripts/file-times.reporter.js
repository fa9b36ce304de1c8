import { relative } from 'node:path';

/** A jest reporter that lists how long each file took, slowest first. */
export default class FileTimesReporter {
  onRunComplete(_contexts, { testResults }) {
    const lines = testResults
      .toSorted((a, b) => b.perfStats.runtime - a.perfStats.runtime)
      .map(({ perfStats, testFilePath }) => {
        const seconds = (perfStats.runtime / 1000).toFixed(1);
        return `${seconds.padStart(7)} s  ${relative('.', testFilePath)}`;
      });
    console.error(`\n${lines.join('\n')}`);
  }
}
