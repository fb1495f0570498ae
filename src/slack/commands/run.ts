import type { App } from '@slack/bolt';
import { UserError } from '../../errors.ts';
import { didYouMean } from '../../text/suggest.ts';
import type { SlackContext } from '../context.ts';
import { apologyFor } from '../listeners/request.ts';
import type { Sender } from '../people.ts';
import { requireMember } from '../permission.ts';
import { type Block, section } from '../views/blocks.ts';
import { sections } from '../views/lists.ts';
import { code, plain } from '../views/text.ts';
import { audit, report } from './audit.ts';
import { clusters } from './clusters.ts';
import type { Command } from './command.ts';
import { freeze, unfreeze } from './freeze.ts';
import { playbooks } from './playbooks.ts';
import { preflight } from './preflight.ts';
import { silence, silences, unsilence } from './silence.ts';
import { check, status } from './status.ts';
import { wordsOf } from './typed.ts';
import { why } from './why.ts';

/** Far more than any command needs, and it still fits in a button's value. */
const TEXT_LIMIT = 1000;

const help: Command = {
  name: 'help',
  summary: 'This list.',
  run: () =>
    Promise.resolve(
      sections(commands.map((command) => `${code(usageOf(command))}\n${command.summary}`)),
    ),
};

export const commands: readonly Command[] = [
  status,
  why,
  preflight,
  check,
  clusters,
  silence,
  silences,
  unsilence,
  freeze,
  unfreeze,
  playbooks,
  audit,
  report,
  help,
];

export function usageOf({ name, usage }: Command): string {
  return ['/unstick', name === status.name ? '' : name, usage].filter(Boolean).join(' ');
}

export async function runCommand(
  sender: Sender,
  text: string,
  context: SlackContext,
): Promise<Block[]> {
  await requireMember({ sender, what: 'run a command' }, context);
  if (text.length > TEXT_LIMIT)
    throw new UserError(`That is over ${TEXT_LIMIT} characters, which no command needs.`);

  const [, command = text, page = '1'] = /^(.*) --page (\d+)$/s.exec(text) ?? [];
  const all = wordsOf(command);
  const isHelp = /^(--?help|-h|\?)$/.test(all[0] ?? '');
  const [typed = '', ...words] =
    all.length === 0 || (!isHelp && all[0]?.startsWith('-')) ? [status.name, ...all] : all;
  const name = isHelp ? help.name : typed.toLowerCase();
  const found = commands.find((one) => one.name === name);
  if (!found) {
    const hint =
      didYouMean(
        name,
        commands.map((one) => one.name),
      ) || ' "/unstick help" lists them.';
    throw new UserError(`There is no command "${typed}".${hint}`);
  }
  return found.run({ sender, words, paging: { command, page: Number(page) } }, context);
}

export function listenToCommands(app: App, context: SlackContext): void {
  // Any name, since a team with two installations must rename one's command.
  app.command(/./, async ({ ack, command, respond }) => {
    await ack();
    const sender = { id: command.user_id, name: command.user_name, teamId: command.team_id };
    const blocks = await runCommand(sender, command.text, context).catch((error: unknown) =>
      section(plain(apologyFor(error, context))),
    );
    await respond({ response_type: 'ephemeral', text: 'Unstick', blocks });
  });
}
