import colors from 'picocolors';
import { listenFrom } from '../../config/environment.ts';
import { loadSettings, type Settings } from '../../config/load.ts';
import { messageOf } from '../../errors.ts';
import type { Library } from '../../playbooks/library.ts';
import { plural } from '../../text/phrases.ts';
import { tame } from '../../text/untrusted.ts';
import { chosen, fleetOf, ownAmong } from '../fleet.ts';
import { needsClusters, type Role, ROLES } from '../serve/roles.ts';
import { checkCluster } from './cluster.ts';
import { checkRedis } from './redis.ts';
import { attempt, failed, ok, type Result } from './result.ts';
import { checkSlack } from './slack.ts';

interface Options {
  config?: string;
  playbooks?: string;
  roles?: string[];
  clusters?: string[];
  output: 'text' | 'json';
}

interface Section {
  part: string;
  checks: Result[];
}

interface Setup {
  settings: Settings;
  library: Library;
  roles: Role[];
}

const MARKS: Record<Result['result'], string> = {
  ok: colors.green('✓'),
  note: colors.cyan('·'),
  warning: colors.yellow('!'),
  failed: colors.red('✗'),
};
const LINE_LIMIT = 1000;

/** Tries all that `serve` would need with the same options and environment. */
export async function doctor(options: Options): Promise<number> {
  const { env } = process;
  const roles = chosen(ROLES, options.roles, '--roles');
  const settings = loadSettings(options, env);
  const { library } = settings.rules;
  const setup = { settings, library, roles };
  listenFrom(env);

  const pending = [
    section('Configuration', () => Promise.resolve(checkConfiguration(setup))),
    ...(roles.includes('slack') ? [section('Slack', () => checkSlack(settings.routes, env))] : []),
    section('Redis', () => checkRedis(settings.redis, env)),
  ];
  pending.push(...(await clusterSections(options, setup)));

  const sections: Section[] = [];
  // In order, but as they come, since a dead cluster takes a while.
  for (const next of pending) {
    sections.push(await next);
    if (options.output === 'text') console.log(sectionText(await next));
  }
  const count = (wanted: Result['result']): number =>
    sections.flatMap(({ checks }) => checks).filter(({ result }) => result === wanted).length;
  const [failures, warnings] = [count('failed'), count('warning')];
  console.log(
    options.output === 'json'
      ? JSON.stringify({ failures, warnings, parts: sections }, null, 2)
      : `${plural(failures, 'failure')}, ${plural(warnings, 'warning')}.`,
  );
  return failures > 0 ? 1 : 0;
}

async function section(part: string, check: () => Promise<Result[]>): Promise<Section> {
  const checks = (await attempt(check)).map(({ result, text, fix }) => ({
    result,
    text: tame(text, LINE_LIMIT),
    fix: fix && tame(fix, LINE_LIMIT),
  }));
  return { part, checks };
}

function checkConfiguration({ settings, library }: Setup): Result[] {
  const playbooks = library.playbooks.filter(({ enabled }) => enabled);
  return [
    ok(
      `${plural(playbooks.length, 'playbook')} and ${plural(settings.routes.all.length, 'route')} load`,
    ),
    ...[...library.faults.values()].map((fault) => failed(fault)),
  ];
}

async function clusterSections(
  options: Options,
  { settings, library, roles }: Setup,
): Promise<Promise<Section>[]> {
  if (!needsClusters(roles)) return [];
  const members = await fleetOf(settings, process.env).catch(messageOf);
  if (typeof members === 'string')
    return [section('Cluster', () => Promise.resolve([failed(members)]))];

  const { enabled, disabled } = settings.remedies;
  const runsRemedies = enabled && roles.includes('remedies');
  const remedies = library.remedies.filter(({ id }) => runsRemedies && !disabled.includes(id));
  const flags = [
    ...(options.config ? ['--config', options.config] : []),
    ...(options.playbooks ? ['--playbooks', options.playbooks] : []),
  ];
  return ownAmong(members, options.clusters, settings).map((member) => {
    const { workloadClusters } = settings.clusters.find(({ name }) => name === member.name) ?? {};
    const check = { library, remedies, flags, workloadClusters };
    return section(`Cluster ${member.name}`, () => checkCluster(member, check));
  });
}

function sectionText({ part, checks }: Section): string {
  const lines = checks.flatMap(({ result, text, fix }) => [
    `  ${MARKS[result]} ${text}`,
    ...(fix ? [`    ${colors.dim('→')} ${fix}`] : []),
  ]);
  return [colors.bold(part), ...lines, ''].join('\n');
}
