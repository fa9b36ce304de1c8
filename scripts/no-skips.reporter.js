/** A jest reporter that fails the run if any test did not run. */
export default class NoSkipsReporter {
  #skipped = [];

  onTestResult(_test, { testResults }) {
    const unrun = testResults.filter(({ status }) => !['passed', 'failed'].includes(status));
    this.#skipped.push(...unrun.map(({ fullName }) => fullName));
  }

  onRunComplete() {
    for (const name of this.#skipped) console.error(`Skipped, but must run here: ${name}`);
  }

  getLastError() {
    return this.#skipped.length > 0 ? new Error('Tests were skipped') : undefined;
  }
}
