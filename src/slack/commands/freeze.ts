import { tame } from '../../text/untrusted.ts';
import { requireApprover, requireListed } from '../permission.ts';
import { section, small } from '../views/blocks.ts';
import { freezeLine } from '../views/lists.ts';
import type { Command } from './command.ts';

export const freeze: Command = {
  name: 'freeze',
  usage: '[reason]',
  summary: 'Stop all remedies, in every cluster.',
  async run({ sender, words }, context) {
    await requireApprover({ sender, what: 'freeze remedies' }, context);
    const asked = { by: sender.id, at: Date.now(), reason: tame(words.join(' '), 200) };
    await context.brakes.freeze(asked);
    return [
      ...section(freezeLine((await context.brakes.frozen()) ?? asked)),
      ...small(
        'Alerts go on, and temporary changes still restore themselves. `/unstick unfreeze` ends it.',
      ),
    ];
  },
};

export const unfreeze: Command = {
  name: 'unfreeze',
  summary: 'Let remedies run again.',
  async run({ sender }, context) {
    const attempt = { sender, what: 'end this freeze' };
    await requireApprover(attempt, context);
    const current = await context.brakes.frozen();
    if (!current) return section('Remedies are not frozen.');
    // Any team can pull the brake, but not release another's.
    const { fallback, all } = context.settings.routes;
    const seniors =
      fallback.approvers.length > 0
        ? fallback.approvers
        : all.flatMap(({ approvers }) => approvers);
    await requireListed(attempt, [current.by, ...seniors], context);
    await context.brakes.unfreeze(sender.id);
    return section('Remedies may run again.');
  },
};
