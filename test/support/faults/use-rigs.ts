import { afterAll, beforeAll } from 'vitest';
import { startGateCluster, startRig } from './rig.ts';

/** One bare API server for a test file. The result starts a rig that ends with its test. */
export function useRigs() {
  let cluster;
  beforeAll(async () => void (cluster = await startGateCluster()));
  afterAll(() => cluster.stop());

  return async ({ onTestFailed, onTestFinished }, options) => {
    const rig = await startRig(cluster, options);
    onTestFailed(({ task }) => {
      const shown = rig.slack.messages().map(({ plainText }) => plainText);
      console.error([task.name, rig.log(), ...shown].join('\n'));
    });
    onTestFinished(() => rig.stop());
    return rig;
  };
}
