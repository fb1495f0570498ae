import { CLI } from '../../sandbox/bot.ts';
import { Workspace } from '../../sandbox/programs/workspace.ts';
import { troubledCluster } from '../generator/cluster.ts';
import { writeDump } from '../generator/store.ts';
import { compare, diagnose, judge, runNode, show, type Sizes } from '../measure.ts';

export async function start({ runs }: Sizes): Promise<void> {
  const workspace = new Workspace('bench');
  const file = workspace.path('small.yaml');
  await writeDump(file, troubledCluster(30));
  const times = await compare(runs * 5, {
    'empty Node': () => runNode(['--print', '0']),
    '--help': () => runNode([CLI, '--help']),
    'diagnose, 40 pods': () => diagnose([file]),
  });
  const ratio = (name: keyof typeof times): number =>
    times[name].seconds / times['empty Node'].seconds;
  judge('--help, to empty Node', ratio('--help'), 'x', { atMost: 3 });
  show('diagnose, to empty Node', `${ratio('diagnose, 40 pods').toFixed(1)}x`);
  await workspace.close();
}
