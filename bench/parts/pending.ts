import assert from 'node:assert/strict';
import { loadLibrary, reportOn, Snapshot } from '../built.ts';
import { healthyCluster, REPLICAS, waitingWorkloads } from '../generator/cluster.ts';
import { inMemory } from '../generator/store.ts';
import { judge, quantile, show, type Sizes } from '../measure.ts';

export function pending({ pods, runs }: Sizes): void {
  const workloads = Math.ceil(pods / 60);
  const source = inMemory(healthyCluster(pods * 5), waitingWorkloads(workloads));
  const rules = { library: loadLibrary() };
  const [first = NaN, ...later] = Array.from({ length: runs + 1 }, () => {
    const started = performance.now();
    const { findings } = reportOn(new Snapshot(source, Date.now()), rules);
    assert.equal(findings.flatMap(({ stuck }) => stuck).length, workloads * REPLICAS);
    return (performance.now() - started) / 1000;
  });
  show('Pending pods, among running ones', `${workloads * REPLICAS}, among ${pods * 5}`);
  judge('the first check', first, ' s', { atMost: 2 });
  judge('a later check', quantile(later, 0.5), ' s', { atMost: 2 });
}
