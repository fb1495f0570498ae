import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { loadLibrary, runPreflight } from '../built.ts';
import { healthyCluster, type Shape } from '../generator/cluster.ts';
import { inMemory } from '../generator/store.ts';
import { judge, show, type Sizes } from '../measure.ts';

/** In the last two, no node has room for one more pod. */
const SHAPES: Record<string, Shape & { expected: RegExp }> = {
  roomy: { expected: /^30 pods to evict/ },
  full: { cpu: '3', expected: /^30 warnings/ },
  karpenter: { cpu: '3', nodeLabels: { 'karpenter.sh/nodepool': 'default' }, expected: /^1 note/ },
};

export async function preflight({ pods }: Sizes): Promise<void> {
  const rules = { library: loadLibrary() };
  for (const [name, { expected, ...shape }] of Object.entries(SHAPES)) {
    const source = inMemory(healthyCluster(pods * 5, shape));
    if (shape.nodeLabels) {
      source.add({
        apiVersion: 'karpenter.sh/v1',
        kind: 'NodePool',
        metadata: { name: 'default' },
      });
    }

    for (const target of name === 'roomy' ? [{ node: 'node-7' }, {}] : [{ node: 'node-7' }]) {
      const delays = monitorEventLoopDelay();
      delays.enable();
      const started = performance.now();
      const answer = await runPreflight(target, source, rules);
      const seconds = (performance.now() - started) / 1000;
      delays.disable();
      assert.ok('summary' in answer);
      assert.match(
        answer.summary,
        target.node ? expected : new RegExp(`^${pods * 5} pods to evict`),
      );
      if (target.node) judge(`one node, ${name}`, seconds, ' s', { atMost: 1 });
      else show(`an upgrade, ${name}`, `${seconds.toFixed(1)} s`);
      show('  its longest pause', `${Math.round(delays.max / 1e6)} ms`);
    }
  }
}
