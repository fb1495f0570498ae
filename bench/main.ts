import { Argument, InvalidArgumentError, program } from 'commander';
import { availableParallelism, loadavg } from 'node:os';
import type { Cluster } from '../sandbox/cluster/index.ts';
import { troubledCluster } from './generator/cluster.ts';
import { filledCluster } from './generator/store.ts';
import type { Sizes } from './measure.ts';
import { dumps } from './parts/dumps.ts';
import { fleet } from './parts/fleet.ts';
import { live } from './parts/live.ts';
import { pending } from './parts/pending.ts';
import { preflight } from './parts/preflight.ts';
import { serve } from './parts/serve.ts';
import { start } from './parts/start.ts';

/** These share one filled API server. `serve` changes it, so it comes last. */
const ON_CLUSTER = { live, serve };
const ALONE = { start, fleet, dumps, pending, preflight };
const NAMES = [...Object.keys(ON_CLUSTER), ...Object.keys(ALONE)];

function positive(text: string): number {
  if (Number(text) > 0) return Number(text);
  throw new InvalidArgumentError('Give a number above 0.');
}

program
  .name('npm run bench --')
  .addArgument(new Argument('[parts...]', 'all by default').choices(NAMES))
  .option('--pods <count>', 'in the live cluster; other sizes follow from it', positive, 30_000)
  .option('--runs <count>', 'of each timed command', positive, 3)
  .option('--churn-minutes <minutes>', 'how long to watch serve under churn', positive, 1)
  .parse();
const sizes = program.opts<Sizes>();

function chosen<Part>(parts: Record<string, Part>): [string, Part][] {
  const { args } = program;
  return Object.entries(parts).filter(([name]) => args.length === 0 || args.includes(name));
}

function announce(name: string): void {
  const load = loadavg()[0]?.toFixed(1);
  console.log(`\n${name} (at ${Math.round(process.uptime())} s, load ${load})`);
}

console.log(`Node ${process.version}, ${availableParallelism()} cores, ${sizes.pods} pods`);
let cluster: Cluster | undefined;
for (const [name, part] of chosen(ON_CLUSTER)) {
  if (!cluster) announce('filling an API server');
  cluster ??= await filledCluster(troubledCluster(sizes.pods));
  announce(name);
  await part(sizes, cluster);
}
await cluster?.stop();
for (const [name, part] of chosen(ALONE)) {
  announce(name);
  await part(sizes);
}
