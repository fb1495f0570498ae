import assert from 'node:assert/strict';
import type { KubeObject } from '../../sandbox/cluster/objects.ts';
import { loadLibrary, reportOn, Snapshot } from '../built.ts';
import { healthyCluster, placementRule, REPLICAS } from '../generator/cluster.ts';
import { inMemory } from '../generator/store.ts';
import { workload } from '../generator/workload.ts';
import { judge, quantile, show, type Sizes } from '../measure.ts';

/** No two workloads ask for the same, and most have a rule that counts other pods. */
function* crowded(pods: number, workloads: number): Generator<KubeObject> {
  yield* healthyCluster(pods);
  for (let at = 0; at < workloads; at++) {
    const name = `waiting-${at}`;
    yield* workload(`team-${at % 20}/${name}`, {
      nodes: Array.from({ length: REPLICAS }, () => undefined),
      requests: { cpu: `${2000 + at}m`, memory: `${1000 + at}Mi` },
      spec: at % 4 === 0 ? { nodeSelector: { pool: `pool-${at}` } } : placementRule(name, at),
    });
  }
}

export function pending({ pods, runs }: Sizes): void {
  const workloads = Math.ceil(pods / 60);
  const source = inMemory(crowded(pods * 5, workloads));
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
