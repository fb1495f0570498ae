import type { Severity } from '../playbooks/schema.ts';
import { MINUTE } from '../text/duration.ts';
import { type ConfigFile, DEFAULT_ROUTE, type Matchers } from './schema.ts';

/** What routes and silences can tell incidents apart by. */
export interface Facets {
  cluster: string;
  playbook: string;
  severity: Severity;
  namespaces: string[];
  labels: Record<string, string>;
  /** Those of `labels` that come from nodes, pools and the like, and from nothing in a namespace. */
  clusterLabels?: Record<string, string>;
}

export interface Route {
  name: string;
  match: Matchers;
  channel: string;
  approvers: string[];
  mention: string[];
  remindAfter: number;
  escalateAfter: number;
  escalateTo: string[];
}

/** The configured routes, then the default one, which matches everything. */
export class Routes {
  readonly all: readonly Route[];
  readonly fallback: Route;

  constructor(config: ConfigFile) {
    const { channel = '', approvers = [], mention = [], escalateTo = [] } = config;
    const { remindAfter = 15 * MINUTE, escalateAfter = 30 * MINUTE } = config;
    const audience = { channel, approvers, mention, remindAfter, escalateAfter, escalateTo };
    this.fallback = { name: DEFAULT_ROUTE, match: {}, ...audience };
    this.all = [...config.routes.map((route) => ({ ...audience, ...route })), this.fallback];
  }

  for(facets: Facets): Route {
    return this.all.find(({ match }) => matches(match, facets)) ?? this.fallback;
  }
}

export function matches(matchers: Matchers, facets: Facets): boolean {
  const { cluster, namespace, playbook, severity, labels = {} } = matchers;
  const { namespaces } = facets;
  return (
    isAmong(facets.cluster, cluster) &&
    isAmong(facets.playbook, playbook) &&
    isAmong(facets.severity, severity) &&
    // All, so that one team's route or silence does not take in an incident that hits others too.
    (!namespace || (namespaces.length > 0 && namespaces.every((one) => isAmong(one, namespace)))) &&
    Object.entries(labels).every(
      ([key, pattern]) =>
        Object.hasOwn(facets.labels, key) && isAmong(facets.labels[key] ?? '', [pattern]),
    )
  );
}

/** No patterns at all means anything. */
export function isAmong(value: string, patterns: readonly string[] | undefined): boolean {
  return patterns?.some((pattern) => fits(value.toLowerCase(), pattern.toLowerCase())) ?? true;
}

/** Not a regular expression, since patterns are typed in Slack and many stars would backtrack. */
function fits(value: string, pattern: string): boolean {
  const [head = '', ...parts] = pattern.split('*');
  const tail = parts.pop();
  if (tail === undefined) return value === head;
  if (!value.startsWith(head)) return false;
  let from = head.length;
  for (const part of parts) {
    const at = value.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return value.length - tail.length >= from && value.endsWith(tail);
}
