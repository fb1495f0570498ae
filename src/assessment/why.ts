import type { Resource } from '../cluster/objects/kind.ts';
import { type KubeObject, refOf } from '../cluster/objects/object.ts';
import { kindFor } from '../cluster/objects/registry.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Steps } from '../cluster/turns.ts';
import { type Symptom, symptom } from '../diagnosis/blocker.ts';
import { subjectOf } from '../diagnosis/owners.ts';
import { ASKED, examine, type Rules } from '../playbooks/examine.ts';
import { listed } from '../text/phrases.ts';
import { didYouMean } from '../text/suggest.ts';
import { type Finding, findingOf } from './finding.ts';

/** An object as a person names it. `type` is a kind, its plural or a short name. */
export interface Query {
  type?: string;
  namespace?: string;
  name: string;
}

export type Explanation =
  | { is: 'not-found' | 'ambiguous' | 'unseen'; text: string }
  | { is: 'fine'; ref: string; blindSpots: string[] }
  | {
      is: 'waiting';
      finding: Finding;
      quiet: boolean;
      about: { apiVersion: string; kind: string; subject: string };
    };

/** Where a bare name is looked for. */
const USUAL_TYPES = [
  'pod',
  'node',
  'deployment',
  'statefulset',
  'namespace',
  'persistentvolumeclaim',
  'machine',
];

/** Stands for a person's question where a detector's symptom would. */
export function askedSymptom(object: KubeObject): Symptom {
  return symptom(ASKED, object, undefined);
}

/** Explains any object now, however briefly it has waited. */
export function* explain(query: Query, snapshot: Snapshot, rules: Rules): Steps<Explanation> {
  const object = lookUp(query, snapshot);
  if ('is' in object) return object;

  const asked = askedSymptom(object);
  const groups = yield* examine(snapshot, rules, [asked]);
  const group =
    groups.find(({ traces }) => traces.some((trace) => trace.symptom === asked)) ??
    // A budget or a pool waits for nothing itself, but may be what others wait for.
    groups.find(({ traces }) =>
      traces.some(({ links }) => links.some((link) => refOf(link.object) === refOf(object))),
    );
  if (!group)
    return { is: 'fine', ref: refOf(object), blindSpots: [...snapshot.blindSpots.values()] };

  const isHeldUp = group.subjects.includes(subjectOf(object));
  const waiter = isHeldUp ? object : group.lead.symptom.object;
  const about = { apiVersion: waiter.apiVersion, kind: waiter.kind, subject: subjectOf(waiter) };
  return { is: 'waiting', finding: findingOf(group, rules.library), quiet: group.quiet, about };
}

function namesOf({ kind, plural, shortNames, group }: Resource): string[] {
  const names = [kind.toLowerCase(), plural, ...shortNames];
  return group ? [...names, ...names.map((name) => `${name}.${group}`)] : names;
}

function lookUp(
  { type, namespace, name }: Query,
  snapshot: Snapshot,
): KubeObject | Extract<Explanation, { text: string }> {
  const served = snapshot.resources();
  if (served.length === 0) return { is: 'unseen', text: 'The cluster cannot be read just now.' };
  const wanted = type ? [type.toLowerCase()] : USUAL_TYPES;
  const resources = served.filter((resource) =>
    namesOf(resource).some((one) => wanted.includes(one)),
  );
  if (type && resources.length === 0) {
    return {
      is: 'not-found',
      text: `There is no kind "${type}".${didYouMean(type, served.flatMap(namesOf))}`,
    };
  }

  const scopes = resources.map(({ group, kind, namespaced }) => ({
    kind: kindFor(group, kind),
    within: namespaced ? namespace : undefined,
  }));
  const objects = scopes.flatMap(({ kind, within }) => snapshot.list(kind, within));
  const [found, ...others] = objects.filter(
    ({ metadata }) => metadata.name.toLowerCase() === name.toLowerCase(),
  );
  if (found && others.length > 0) {
    return {
      is: 'ambiguous',
      text: `Which one? There are ${listed([found, ...others].map(refOf), 6)}.`,
    };
  }
  if (found) return found;

  const unseen = scopes.find(({ kind, within }) => !snapshot.sees(kind, within));
  if (unseen)
    return {
      is: 'unseen',
      text: `${unseen.kind.kind} objects cannot be read, so I cannot look for ${name}.`,
    };
  const hint = didYouMean(
    name,
    objects.map(({ metadata }) => metadata.name),
  );
  const what = type ? (resources[0]?.kind ?? type) : 'object';
  return {
    is: 'not-found',
    text: `There is no ${what} named ${name}${namespace ? ` in ${namespace}` : ''}.${hint}`,
  };
}
