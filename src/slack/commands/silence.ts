import { playbookNames } from '../../config/names.ts';
import type { Route } from '../../config/routes.ts';
import type { Matchers } from '../../config/schema.ts';
import { UserError } from '../../errors.ts';
import { LONGEST_SILENCE_MS, MOST_SILENCES, silenceFor } from '../../incidents/silences.ts';
import { SEVERITIES, type Severity } from '../../playbooks/schema.ts';
import { formatDuration, parseDuration } from '../../text/duration.ts';
import { listed, plural } from '../../text/phrases.ts';
import { didYouMean } from '../../text/suggest.ts';
import { tame } from '../../text/untrusted.ts';
import type { SlackContext } from '../context.ts';
import { refuse, requireApprover } from '../permission.ts';
import { section, small } from '../views/blocks.ts';
import { paged, silenceLine } from '../views/lists.ts';
import { code, plain } from '../views/text.ts';
import type { Command } from './command.ts';
import { oneOf } from './typed.ts';

const EXAMPLE = 'For example: /unstick silence namespace=shop 2h load test';
const KEYS = ['cluster', 'namespace', 'playbook', 'severity', 'label'];

interface Known {
  cluster: readonly string[];
  playbook: readonly string[];
}

/** Reads `key=value … duration [reason]`. A typo would silence nothing, so known names are checked. */
export function parseSilence(
  words: readonly string[],
  known: Known,
): { matchers: Matchers; text: string; forMs: number; reason: string } {
  const end = words.findIndex((word) => !word.includes('='));
  const pairs = words
    .slice(0, end < 0 ? undefined : end)
    .flatMap((word) => word.split(/,(?=[^,]*=)/))
    .map((pair) => pair.replace(/,$/, ''));
  const rest = end < 0 ? [] : words.slice(end);
  if (rest[0]?.toLowerCase() === 'for') rest.shift();
  if (pairs.length === 0)
    throw new UserError(`Say what to silence, with ${KEYS.join('=, ')}=. ${EXAMPLE}`);

  // "2 hours" is two words.
  const length = [2, 1].find(
    (count) => rest.length >= count && parseDuration(rest.slice(0, count).join('')),
  );
  const forMs = parseDuration(rest.slice(0, length ?? 0).join(''));
  if (!forMs) throw new UserError(`Say for how long, with a unit. ${EXAMPLE}`);
  if (forMs > LONGEST_SILENCE_MS)
    throw new UserError(`A silence lasts ${formatDuration(LONGEST_SILENCE_MS)} at most.`);

  const matchers: Matchers = {};
  for (const pair of pairs) addMatcher(matchers, pair, known);
  return {
    matchers,
    text: pairs.join(' '),
    forMs,
    reason: tame(rest.slice(length).join(' '), 200),
  };
}

function addMatcher(matchers: Matchers, pair: string, known: Known): void {
  const [typed = '', ...parts] = pair.split('=');
  const key = typed.toLowerCase() === 'ns' ? 'namespace' : typed.toLowerCase();
  const values = parts.join('=').split(',').filter(Boolean);
  if (values.length === 0) throw new UserError(`${typed}= needs a value.`);

  if (key === 'label') {
    const [name = '', value] = parts;
    if (value === undefined)
      throw new UserError('Give a label with its value, such as label=team=shop.');
    matchers.labels = { ...matchers.labels, [name]: value };
  } else if (key === 'severity') {
    matchers.severity = [
      ...(matchers.severity ?? []),
      ...values.map((one) => oneOf(one, SEVERITIES, key) as Severity),
    ];
  } else if (key === 'namespace') {
    matchers.namespace = [...(matchers.namespace ?? []), ...values];
  } else if (key === 'cluster' || key === 'playbook') {
    matchers[key] = [
      ...(matchers[key] ?? []),
      ...values.map((one) => (one.includes('*') ? one : oneOf(one, known[key], key))),
    ];
  } else {
    throw new UserError(
      `There is no matcher "${typed}".${didYouMean(key, KEYS) || ` For a label, write label=${pair}.`}`,
    );
  }
}

function checkAll({ fleet, queues }: SlackContext): void {
  for (const cluster of fleet) queues.check(cluster);
}

export const silence: Command = {
  name: 'silence',
  usage: '<matchers> <duration> [reason]',
  summary:
    'Post nothing about what matches. Matchers: cluster=, namespace=, playbook=, severity=, label=key=value.',
  async run({ sender, words }, context) {
    const { fleet, rules, settings, incidents } = context;
    const routes = (await requireApprover({ sender, what: 'silence' }, context)).map(
      ({ name }) => name,
    );
    const playbook = playbookNames(rules.library);
    const { forMs, ...request } = parseSilence(words, { cluster: fleet, playbook });
    const now = Date.now();
    if ((await context.silences.active(now)).length >= MOST_SILENCES) {
      throw new UserError(
        `There are already ${MOST_SILENCES} silences. End some with /unstick unsilence.`,
      );
    }

    const added = await context.silences.add({
      ...request,
      by: sender.id,
      until: now + forMs,
      routes,
    });
    checkAll(context);
    const covered = (await incidents.open(fleet)).filter(({ facets }) =>
      silenceFor(facets, settings.routes.for(facets), [added]),
    );
    const limit =
      routes.length < settings.routes.all.length
        ? ` It holds only on your routes: ${plain(listed(routes, 6))}.`
        : '';
    return [
      ...section(silenceLine(added)),
      ...small(
        `It covers ${plural(covered.length, 'open incident')} now.${limit} ${code(`/unstick unsilence ${added.id}`)} ends it.`,
      ),
    ];
  },
};

export const silences: Command = {
  name: 'silences',
  summary: 'The silences in force.',
  async run({ paging }, context) {
    const active = await context.silences.active(Date.now());
    return active.length > 0
      ? paged(active.map(silenceLine), paging)
      : section('There are no silences.');
  },
};

export const unsilence: Command = {
  name: 'unsilence',
  usage: '<id>',
  summary: 'End a silence.',
  async run({ sender, words: [typed] }, context) {
    const attempt = { sender, what: 'end a silence' };
    const routes = await requireApprover(attempt, context);
    if (!typed) throw new UserError('Name the silence. "/unstick silences" lists them.');
    const active = await context.silences.active(Date.now());
    const id = oneOf(
      typed,
      active.map((one) => one.id),
      'silence',
    );
    const found = active.find((one) => one.id === id);
    const isOthers = (route: Route): boolean =>
      !routes.includes(route) && !!found?.routes.includes(route.name);
    if (!found || context.settings.routes.all.some(isOthers)) {
      return refuse(
        attempt,
        'That silence is on routes for which you are not an approver.',
        context,
      );
    }
    await context.silences.remove(found, sender.id);
    checkAll(context);
    return section(`🔔 Ended the silence on ${code(found.text)}.`);
  },
};
