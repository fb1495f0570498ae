import { type ClusterSummary, ratio } from '../../assessment/clusters.ts';
import { messageOf } from '../../errors.ts';
import { plural } from '../../text/phrases.ts';
import { section, small } from '../views/blocks.ts';
import { paged } from '../views/lists.ts';
import { ago, code, plain } from '../views/text.ts';
import type { Command } from './command.ts';
import { takeClusters, takeOption } from './typed.ts';

const MACHINES_SHOWN = 3;
const BLIND_SPOTS_SHOWN = 4;

function linesOf(summary: ClusterSummary, management: string | undefined): string {
  const { namespace, name, status, paused, controlPlane, workers, version, machines } = summary;
  const facts = [
    `${status === 'running' && machines.length === 0 ? '🟢' : '🟠'} *${plain(`${namespace}/${name}`, 150)}*`,
    management && `on ${plain(management, 80)}`,
    paused ? `${status} (paused)` : status,
    `control plane ${ratio(controlPlane)}`,
    `workers ${ratio(workers)}`,
    plain(version, 60),
  ];
  const held = machines.slice(0, MACHINES_SHOWN).map(({ name: machine, phase, since, why }) => {
    const began = Date.parse(since ?? '');
    return `> ${code(machine, 100)} ${plain(phase, 30)}${began > 0 ? `, began ${ago(began)}` : ''}. ${plain(why, 600)}`;
  });
  const more =
    machines.length > MACHINES_SHOWN
      ? [`> And ${plural(machines.length - MACHINES_SHOWN, 'more Machine')}.`]
      : [];
  return [facts.filter(Boolean).join(' · '), ...held, ...more].join('\n');
}

export const clusters: Command = {
  name: 'clusters',
  usage: '[-n namespace] [--cluster name]',
  summary: 'Cluster API clusters, with the Machines that hold each one up.',
  async run({ words, paging }, { fleet, asker }) {
    const asked = takeClusters(words, fleet);
    const namespace = takeOption(words, '-n', '--namespace')?.toLowerCase();
    const answers = await Promise.all(
      asked.map(async (management) => {
        const list = await asker
          .ask(management, 'clusters', { namespace })
          .catch((error: unknown) => ({ clusters: [], blindSpots: [messageOf(error)] }));
        return { management, ...list };
      }),
    );

    const lines = answers
      .flatMap(({ management, clusters: found }) =>
        found.map((summary) => ({ management, summary })),
      )
      .sort((a, b) => Number(b.summary.machines.length > 0) - Number(a.summary.machines.length > 0))
      .map(({ management, summary }) =>
        linesOf(summary, fleet.length > 1 ? management : undefined),
      );
    const blind = answers.flatMap(({ management, blindSpots }) =>
      blindSpots.map((line) => `🙈 ${plain(`${management}: ${line}`, 300)}`),
    );
    return [
      ...(lines.length > 0 ? paged(lines, paging) : section('No Cluster API clusters were found.')),
      ...small(...blind.slice(0, BLIND_SPOTS_SHOWN)),
    ];
  },
};
