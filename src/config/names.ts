import { UNREACHABLE } from '../cluster/blind-spots.ts';
import type { Library } from '../playbooks/library.ts';
import { faultIn, templateAt, using } from '../playbooks/sites.ts';
import { didYouMean } from '../text/suggest.ts';
import { isAmong } from './routes.ts';
import type { ConfigFile } from './schema.ts';
import type { Path } from '../text/yaml-file.ts';

interface Fault {
  path: Path;
  message: string;
}

const LINK_VARIABLES = ['cluster', 'kind', 'ns', 'name', 'workload', 'since', 'sinceMs'];

/** A link with a misspelt variable would only ever read "unknown" there. */
export function faultsInLinks({ links }: ConfigFile): Fault[] {
  const sites = links.flatMap(({ url }, at) => templateAt(['links', at, 'url'], url));
  return using(LINK_VARIABLES, sites).flatMap((site) => {
    const message = faultIn(site);
    return message ? { path: site.path, message } : [];
  });
}

/** What routes, links and silences may call a playbook. An unreachable cluster's card is one too. */
export function playbookNames(library: Library): string[] {
  return [...library.playbooks.map(({ id }) => id), UNREACHABLE];
}

/** A misspelt name would leave a remedy switched on, or a route unused, without a word. */
export function unknownNames(config: ConfigFile, library: Library): Fault[] {
  const known = {
    playbook: playbookNames(library),
    remedy: library.remedies.map(({ id }) => id),
    cluster: config.clusters.map(({ name }) => name),
  };
  const check = (
    what: keyof typeof known,
    patterns: readonly string[] | undefined,
    ...path: Path
  ): Fault[] =>
    (patterns ?? [])
      .filter(
        (pattern) =>
          known[what].length > 0 && !known[what].some((name) => isAmong(name, [pattern])),
      )
      .map((pattern) => ({
        path,
        message: `names no ${what} with "${pattern}".${didYouMean(pattern, known[what])}`,
      }));

  return [
    ...check('remedy', config.remedies.disabled, 'remedies', 'disabled'),
    ...config.links.flatMap(({ playbooks }, at) =>
      check('playbook', playbooks, 'links', at, 'playbooks'),
    ),
    ...config.routes.flatMap(({ match }, at) => [
      ...check('playbook', match.playbook, 'routes', at, 'match', 'playbook'),
      ...check('cluster', match.cluster, 'routes', at, 'match', 'cluster'),
    ]),
  ];
}
