import { usePages } from '../loading.js';
import { useLineage } from '../procedure/lineage.js';
import type { Lineage } from '../procedure/lineage.js';
import { linkTo } from '../route.js';
import { RunList } from '../runs/runs.js';
import { useTitle } from '../shell.js';
import { Await, Heading, Name, Select } from '../widgets.js';
import { PERIODS, usePeriod } from './period.js';

/** The failures that the overview counts for a procedure: those of all its versions. */
export function FailedRuns({ reasonletId }: { reasonletId: string }) {
  return (
    <div class="page">
      <Await loaded={useLineage(reasonletId)}>{(lineage) => <Failures {...lineage} />}</Await>
    </div>
  );
}

function Failures({ procedure, versions }: Lineage) {
  const { since } = usePeriod();
  const query = { reasonletId: procedure.id, allVersions: true, onlyFailed: true, since };
  const runs = usePages('runs', { ...query, limit: 20 });
  useTitle(`Failed runs of ${procedure.name}`);

  return (
    <article aria-labelledby="heading">
      <header>
        <div>
          <Heading>Failed runs</Heading>
          <p class="facts">
            <a href={linkTo('procedures', procedure.id)}>
              <Name {...procedure} />
            </a>
            {versions.length > 1 && <span>All {versions.length} versions</span>}
          </p>
        </div>
        <Select label="Period" param="period" choices={PERIODS} />
      </header>
      <RunList runs={runs} versions={versions} none="No run failed in this period" />
    </article>
  );
}
