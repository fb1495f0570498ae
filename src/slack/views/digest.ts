import { bySeverity, type Incident, isFollowed } from '../../incidents/incident.ts';
import { SEVERITIES } from '../../playbooks/schema.ts';
import { plural } from '../../text/phrases.ts';
import { type Message, section, small } from './blocks.ts';
import { headline } from './card.ts';
import { mentions } from './text.ts';

const LINES_SHOWN = 10;

export function digestHeadline(members: readonly Incident[]): string {
  const open = members.filter(isFollowed);
  // One that was merged, ignored or left unwatched may still be stuck.
  const allCleared = members.every((one) => isFollowed(one) || one.state === 'resolved');
  if (open.length === 0)
    return `${allCleared ? '✅ Resolved' : 'Closed'} · ${plural(members.length, 'incident')} that came at once`;
  const counts = SEVERITIES.map((severity) => [
    open.filter(({ finding }) => finding.severity === severity).length,
    severity,
  ]);
  const closed = [members.length - open.length, allCleared ? 'resolved' : 'closed'];
  const told = [...counts, closed].filter(([count]) => count).map((pair) => pair.join(' '));
  return `🌩️ ${plural(members.length, 'incident')} at once: ${told.join(', ')}`;
}

/** Stands in the channel for a storm. Each incident's own card is in its thread. */
export function digest(members: readonly Incident[], mention: readonly string[]): Message {
  const open = members.filter(isFollowed).sort(bySeverity);
  const called = open.length > 0 ? mentions(mention) : '';
  const rest = open.length > LINES_SHOWN ? `${open.length - LINES_SHOWN} more are open. ` : '';
  return {
    text: `${digestHeadline(members)} ${called}`.trim(),
    blocks: [
      ...section(`*${digestHeadline(members)}* ${called}`.trim()),
      ...section(...open.slice(0, LINES_SHOWN).map(headline)),
      ...small(
        `${rest}Every card is in this thread, most severe first. \`/unstick\` lists what is still stuck.`,
      ),
    ],
  };
}
