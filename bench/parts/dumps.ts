import { statSync } from 'node:fs';
import { Workspace } from '../../sandbox/programs/workspace.ts';
import { troubledCluster } from '../generator/cluster.ts';
import { writeDump } from '../generator/store.ts';
import { compare, diagnose, judge, show, type Sizes, type Usage } from '../measure.ts';

/** Each is read once, as the large ones take long enough to even out. */
export async function dumps({ pods }: Sizes): Promise<void> {
  const workspace = new Workspace('bench');
  async function dumpOf(count: number, format: string): Promise<() => Promise<Usage>> {
    const file = workspace.path(`${count}.${format}`);
    await writeDump(file, troubledCluster(count));
    show(`${count} pods as ${format}`, `${Math.round(statSync(file).size / 1e6)} MB`);
    return () => diagnose([file]);
  }

  const { tenth, largest, json, yaml } = await compare(1, {
    tenth: await dumpOf(pods / 2, 'json'),
    largest: await dumpOf(pods * 5, 'json'),
    json: await dumpOf(pods, 'json'),
    yaml: await dumpOf(pods, 'yaml'),
  });
  judge('largest dump, peak memory', largest.peakMib, ' MiB', { atMost: 1024 });
  judge('largest dump, to a tenth of it', largest.seconds / tenth.seconds, 'x', { atMost: 12 });
  judge('YAML, peak memory', yaml.peakMib, ' MiB', { atMost: 1024 });
  judge('YAML, to the same in JSON', yaml.seconds / json.seconds, 'x', { atMost: 5 });
  await workspace.close();
}
