import type { Explanation, Query } from '../../assessment/why.ts';
import { messageOf, UserError } from '../../errors.ts';
import { listed } from '../../text/phrases.ts';
import type { SlackContext } from '../context.ts';
import { actions, type Block, button, fitting, section, small } from '../views/blocks.ts';
import { chainLine, evidence, warningsOf, whyLines } from '../views/finding.ts';
import { code, plain } from '../views/text.ts';
import type { Command } from './command.ts';
import { incidentLines } from './status.ts';
import { takeClusters, takeOption } from './typed.ts';

/** Takes `pod/web -n shop`, `po web`, `Pod/shop/web`, `pod shop/web`, or a bare name. */
export function takeQuery(words: string[]): Query {
  const namespace = takeOption(words, '-n', '--namespace')?.toLowerCase();
  const parts = words
    .filter((word) => word !== '-A')
    .join('/')
    .replace(/[?.,]+$/, '')
    .split('/')
    .filter(Boolean);
  const name = parts.pop();
  if (!name || parts.length > 2)
    throw new UserError('Name one object, such as pod/web-5rz88 -n shop, or node/worker-1.');
  return { type: parts[0], namespace: parts[1]?.toLowerCase() ?? namespace, name };
}

export const why: Command = {
  name: 'why',
  usage: '<kind/name> [-n namespace] [--cluster name]',
  summary: "What an object is waiting for, right now. kubectl's short names work.",
  async run({ words }, context) {
    const clusters = takeClusters(words, context.fleet);
    const query = takeQuery(words);
    const answers = await Promise.all(
      clusters.map(async (cluster) => {
        const failed = (error: unknown): Explanation => ({ is: 'unseen', text: messageOf(error) });
        return {
          cluster,
          explanation: await context.asker.ask(cluster, 'why', query).catch(failed),
        };
      }),
    );

    const having = answers.filter(
      ({ explanation: { is } }) => is !== 'not-found' && is !== 'unseen',
    );
    if (having.length > 1) {
      throw new UserError(
        `That is in ${listed(
          having.map(({ cluster }) => cluster),
          6,
        )}. Choose with --cluster.`,
      );
    }
    const unseen = answers
      .filter(({ explanation }) => explanation.is === 'unseen')
      .map(({ cluster }) => cluster);
    const best =
      having[0] ?? answers.find(({ explanation }) => explanation.is === 'not-found') ?? answers[0];
    const caveat = small(
      answers.length > 1 &&
        unseen.length > 0 &&
        `🙈 I could not look in ${plain(listed(unseen, 6))}.`,
    );
    return [...(best ? await told(best.cluster, best.explanation, context) : []), ...caveat];
  },
};

async function told(
  cluster: string,
  explanation: Explanation,
  context: SlackContext,
): Promise<Block[]> {
  if ('text' in explanation) return section(plain(explanation.text));
  if (explanation.is === 'fine') {
    const { ref, blindSpots } = explanation;
    const verdict = `is not waiting for anything${blindSpots.length > 0 ? ' that I can see' : ''}.`;
    return [
      ...section(`${plain(cluster)} · ${code(ref, 400)} ${verdict}`),
      ...small(...blindSpots.slice(0, 3).map((line) => `🙈 ${plain(line, 300)}`)),
    ];
  }

  const { finding, quiet, about } = explanation;
  const incident = (await context.incidents.open([cluster])).find(
    (one) => one.finding.key === finding.key,
  );
  const offered = finding.remedies.filter(({ refused }) => !refused);
  const head = [
    ...section(`*${plain(cluster)} · ${plain(finding.title)}*`, ...whyLines(finding)),
    ...small(chainLine(finding)),
  ];
  const foot = [
    ...section(
      ...offered
        .slice(0, 4)
        .map(({ risk, title }) => `*Fix (${risk} risk):* ${plain(title, 250)}.`),
    ),
    ...small(incident && `It has a card: ${(await incidentLines([incident], context)).join()}`),
    ...actions(
      !incident &&
        !quiet &&
        button(
          'adopt',
          offered.length > 0 ? 'Post a card to fix it' : 'Post a card',
          JSON.stringify({ cluster, ...about }),
        ),
    ),
  ];
  return [
    ...head,
    ...fitting(
      [warningsOf(finding), ...evidence(finding, finding.stuck.length)],
      [...head, ...foot],
    ),
    ...foot,
  ];
}
