import { unwrap } from 'nestjs-mnemosyne';
import { by, tenant } from '../support/lifecycle.js';

export const THREE = ['ada', 'bo', 'cy'];
export const NO_BALANCE = { tool: 'refund', text: 'balance of * is too low' };
export const WARNING = 'refund has failed with "balance of * is too low".';

/** Short ways to teach and read the lessons of one scope. */
export function classroom(app, scope?) {
  const acme = tenant(app, scope);
  const ref = ({ id }) => ({ scope: acme.scope, lessonId: id });
  return {
    ...acme,

    /** A run of each subject meets the error. */
    async meet(subjects, error = NO_BALANCE, fields = {}) {
      const runs = [];
      for (const subject of subjects) {
        runs.push(await acme.remember('refund', { ...by(subject), errors: [error], ...fields }));
      }
      return runs;
    },

    /** A failed run whose evaluator words a lesson. */
    propose: (subject, lesson, tool = 'refund') =>
      acme.remember(tool, { ...by(subject), evaluation: { success: false, lesson } }),

    lessons: async (query = {}) =>
      unwrap(await app.store.listLessons({ scope: acme.scope, ...query })).items,

    async texts(query = {}) {
      return (await this.lessons(query)).map(({ text }) => text);
    },

    add: async (fields) => unwrap(await app.memory.addLesson({ scope: acme.scope, ...fields })),
    approve: async (lesson) => unwrap(await app.store.approveLesson(ref(lesson))),
    retire: async (lesson) => unwrap(await app.store.retireLesson(ref(lesson))),

    /** Every row of the scope, in any table, as text. */
    async stored() {
      const tables = await app.dataSource.query(`
        SELECT table_name FROM information_schema.columns
        WHERE table_schema = 'mnemosyne' AND column_name = 'scope' AND table_name <> 'erased_subjects'`);
      const rows = tables.map(
        ({ table_name }) => `SELECT t::text FROM mnemosyne.${table_name} t WHERE scope = $1`,
      );
      return JSON.stringify(await app.dataSource.query(rows.join(' UNION ALL '), [acme.scope]));
    },

    async copyTo(other) {
      return unwrap(
        await other.store.importScope({ scope: other.scope, source: await acme.lines() }),
      );
    },
    store: app.store,
  };
}
