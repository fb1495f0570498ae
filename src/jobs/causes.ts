import { askedSymptom } from '../assessment/why.ts';
import { type Finding, findingOf, keyOf } from '../assessment/finding.ts';
import { Namespaces } from '../cluster/objects/namespace.ts';
import { parseRef } from '../cluster/objects/object.ts';
import { kindOf, type Snapshot } from '../cluster/snapshot.ts';
import type { Steps } from '../cluster/turns.ts';
import { isAmong } from '../config/routes.ts';
import type { Symptom } from '../diagnosis/blocker.ts';
import type { Link } from '../diagnosis/chain.ts';
import { subjectOf, workloadNameOf } from '../diagnosis/owners.ts';
import type { AskedAbout, Incident, Sighting } from '../incidents/incident.ts';
import type { Candidate } from '../incidents/matching.ts';
import { pastOf } from '../incidents/standing.ts';
import { examine, type Group } from '../playbooks/examine.ts';
import { type Scope, toCel } from '../playbooks/expression.ts';
import { Filler } from '../playbooks/template.ts';
import type { Offer } from '../assessment/offers.ts';
import type { ClusterContext } from './context.ts';

/** An incident is read whole at every check, so its lists are bounded. */
const STUCK_KEPT = 100;
const SUBJECTS_KEPT = 500;

export interface Cause extends Candidate {
  /** Set when only a person's question brought it up. */
  askedAbout?: AskedAbout;
  waiting: number;
  dueAt: number;
  /** Puts it into words, which is only worth doing for an incident. */
  sight(incident?: Incident): Sighting;
}

/** The root causes in a snapshot. `asked` are objects to explain even if no detector notices them. */
export function* causesIn(
  snapshot: Snapshot,
  asked: readonly AskedAbout[],
  context: ClusterContext,
): Steps<Cause[]> {
  const questions = asked.flatMap((about) => symptomsOf(about, snapshot));
  const groups = yield* examine(snapshot, context.rules, questions);
  return groups.map((group) => {
    const askedAbout = asked.find(({ subject }) => group.subjects.includes(subject));
    return {
      key: keyOf(group),
      subjects: group.subjects,
      quiet: group.quiet,
      overdue: !group.quiet && (group.overdue || askedAbout !== undefined),
      askedAbout,
      waiting: group.overdue || group.quiet ? 0 : group.traces.length,
      dueAt: group.traces.reduce((first, { dueMs }) => Math.min(first, dueMs), Infinity),
      sight: (incident) => sightingOf(group, incident, context),
    };
  });
}

export function askedIn(incidents: readonly Incident[]): AskedAbout[] {
  return incidents.flatMap(({ state, askedAbout }) => (state === 'open' && askedAbout) || []);
}

function symptomsOf({ apiVersion, kind, subject }: AskedAbout, snapshot: Snapshot): Symptom[] {
  return snapshot
    .list(kindOf({ apiVersion, kind }), parseRef(subject).namespace)
    .filter((object) => subjectOf(object) === subject)
    .map(askedSymptom);
}

function sightingOf(
  group: Group,
  incident: Incident | undefined,
  context: ClusterContext,
): Sighting {
  const { cluster, rules } = context;
  const finding = findingOf(group, rules.library, incident && pastOf(incident));
  const { playbook, severity, stuck, chain, remedies } = finding;
  const namespaces = [...stuck, ...chain].map(parseRef).flatMap(({ kind, name, namespace }) => {
    return kind === 'Namespace' ? name : (namespace ?? []);
  });
  return {
    finding: {
      ...finding,
      stuck: stuck.slice(0, STUCK_KEPT),
      remedies: remedies.map((offer) => allowed(offer, context)),
    },
    stuckCount: stuck.length,
    subjects: group.subjects.toSorted().slice(0, SUBJECTS_KEPT),
    facets: {
      cluster,
      playbook,
      severity,
      namespaces: [...new Set(namespaces)].sort(),
      labels: labelsOf(group.lead.links),
      clusterLabels: labelsOf(
        group.lead.links.filter(
          ({ object }) => !object.metadata.namespace && object.kind !== 'Namespace',
        ),
      ),
    },
    links: linksFor(group, finding, context),
  };
}

/** The stuck object's labels win over those further down the chain, and objects' over namespaces'. */
function labelsOf(links: readonly Link[]): Record<string, string> {
  const namespaces = links.map(({ object, snapshot }) =>
    snapshot.get(Namespaces, object.metadata.namespace),
  );
  const holders = [...links.map(({ object }) => object), ...namespaces].reverse();
  return Object.fromEntries(
    holders.flatMap((holder) => Object.entries(holder?.metadata.labels ?? {})),
  );
}

function allowed(offer: Offer, { settings: { remedies } }: ClusterContext): Offer {
  if (offer.refused || (remedies.enabled && !remedies.disabled.includes(offer.id))) return offer;
  const { id, title, risk, diff } = offer;
  return { id, title, risk, diff, refused: 'Switched off in the configuration.' };
}

function linksFor(
  { lead }: Group,
  { playbook, since }: Finding,
  context: ClusterContext,
): Sighting['links'] {
  const { cluster, settings, log } = context;
  const { object } = lead.symptom;
  const { name, namespace: ns = '' } = object.metadata;
  const workload = workloadNameOf(object).name;
  const scope = toCel({
    cluster,
    kind: object.kind,
    ns,
    name,
    workload,
    since,
    sinceMs: Date.parse(since),
  });
  const fill = new Filler(scope as Scope, (fault) =>
    log.debug({ fault }, 'A link could not be filled in'),
  );
  return settings.links
    .filter(({ playbooks }) => isAmong(playbook, playbooks))
    .map(({ title, url }) => ({ title, url: fill.url(url) }));
}
