import colors from 'picocolors';
import {
  type ClusterList,
  clustersIn,
  type ClusterSummary,
  ratio,
} from '../assessment/clusters.ts';
import { formatDuration } from '../text/duration.ts';
import { blindSpotsText } from './output/blind-spots.ts';
import { tableLines } from './output/table.ts';
import { readCluster } from './reading.ts';
import { type SetupFlags, setupFrom } from './setup.ts';

interface Options extends SetupFlags {
  namespace?: string;
  now?: number;
  output: 'text' | 'json';
}

export async function clusters(paths: string[], options: Options): Promise<number> {
  const setup = setupFrom(options);
  const { result, blindSpots, now } = await readCluster(paths, { ...options, setup }, (snapshot) =>
    clustersIn(snapshot, setup.rules.library, options.namespace),
  );
  const list = { ...result, blindSpots };
  console.log(options.output === 'json' ? JSON.stringify(list, null, 2) : asText(list, now));
  return 0;
}

const HEADINGS = ['NAME', 'NAMESPACE', 'STATUS', 'CONTROLPLANE', 'WORKERS', 'KUBERNETES'];

function rowOf({
  name,
  namespace,
  status,
  paused,
  controlPlane,
  workers,
  version,
}: ClusterSummary): string[] {
  const state = paused ? `${status} (paused)` : status;
  return [name, namespace, state, ratio(controlPlane), ratio(workers), version || '-'];
}

function asText({ clusters: found, blindSpots }: ClusterList, now: number): string {
  const table = tableLines([HEADINGS, ...found.map(rowOf)]);
  const held = found
    .filter(({ machines }) => machines.length > 0)
    .map(({ name, namespace, machines }) => [
      colors.bold(`${namespace}/${name} waits for`),
      ...machines.flatMap(({ name: machine, phase, since, why }) => [
        `  ${machine} · ${phase}${since ? ` · ${formatDuration(now - Date.parse(since))}` : ''}`,
        colors.dim(`    ${why}`),
      ]),
    ]);
  const parts = [found.length > 0 ? table : ['No Cluster API clusters were found.'], ...held];
  return [...parts.map((lines) => lines.join('\n')), ...blindSpotsText(blindSpots)].join('\n\n');
}
