import type { LiveSource } from '../cluster/live/live-source.ts';
import type { Settings } from '../config/load.ts';
import type { Stores } from '../incidents/stores.ts';
import type { Rules } from '../playbooks/examine.ts';
import type { Log } from '../log.ts';
import type { Metrics } from './metrics.ts';
import type { Queues } from './queues.ts';

/** What every part of a running bot shares. */
export interface Context extends Stores {
  settings: Settings;
  /** The names of all clusters in the configuration, whichever of them this process works on. */
  fleet: readonly string[];
  rules: Rules;
  queues: Queues;
  metrics: Metrics;
  log: Log;
}

export interface ClusterContext extends Context {
  cluster: string;
  source: LiveSource;
}
