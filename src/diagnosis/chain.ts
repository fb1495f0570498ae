import { type KubeObject, refOf } from '../cluster/objects/object.ts';
import { kindOf, type Snapshot } from '../cluster/snapshot.ts';
import type { Blocker, Explainer, Lead } from './blocker.ts';
import { families } from './families.ts';
import { subjectOf } from './owners.ts';

export interface Link extends Omit<Blocker, 'next'> {
  object: KubeObject;
  snapshot: Snapshot;
}

export interface Chain {
  /** From the stuck object to the root. */
  links: Link[];
  root: Link & { cause: string };
  /** Equal for chains that end at the same root. */
  key: string;
}

const explainAnything: Explainer = (object, snapshot) => {
  const { id } = kindOf(object);
  const ofKind = families
    .flatMap(({ explainers }) => explainers)
    .filter(({ kind }) => kind.id === id);
  const inOrder = [
    ...ofKind.map(({ explain }) => explain),
    ...families.map(({ lastResort }) => lastResort),
  ];
  for (const explain of inOrder) {
    const blocker = explain?.(object, snapshot);
    if (blocker) return blocker;
  }
  return undefined;
};

/** Many chains pass through one node or budget, which is questioned only once. */
function answers(): Map<Explainer, Map<KubeObject, Blocker | undefined>> {
  return new Map();
}

function ask(explain: Explainer, object: KubeObject, snapshot: Snapshot): Blocker | undefined {
  const all = snapshot.memo(answers);
  const given = all.get(explain) ?? new Map<KubeObject, Blocker | undefined>();
  all.set(explain, given);
  if (!given.has(object)) given.set(object, explain(object, snapshot));
  return given.get(object);
}

/** Real chains have under ten links. */
const MAX_LINKS = 32;

/** Follows "what are you waiting for?" to the root. Undefined when the object is not waiting. */
export function follow(start: Lead, origin: Snapshot): Chain | undefined {
  const links: Link[] = [];
  const asked: Blocker[] = [];
  let lead: Lead | undefined = start;
  let snapshot = origin;

  while (lead && links.length < MAX_LINKS) {
    snapshot = lead.snapshot ?? snapshot;
    const blocker: Blocker | undefined = ask(
      lead.explain ?? explainAnything,
      lead.object,
      snapshot,
    );
    if (!blocker) break;
    // A deadlock is one incident, at whichever of its links a chain enters it.
    if (asked.includes(blocker)) return chainOf(links, links.slice(asked.indexOf(blocker)));
    asked.push(blocker);
    const { next, ...link }: Blocker = blocker;
    links.push({ ...link, object: lead.object, snapshot });
    lead = next;
  }

  const last = links.at(-1);
  if (last && !last.cause && lead) {
    links[links.length - 1] = {
      ...last,
      cause: 'unexplained',
      facts: { next: refOf(lead.object) },
    };
  }
  return chainOf(links, []);
}

function chainOf(links: Link[], cycle: Link[]): Chain | undefined {
  const last = links.findLast((link) => link.cause) ?? links.at(-1);
  if (!last) return undefined;
  const root = last.cause
    ? last
    : Object.assign(last, { cause: 'unexplained', facts: { next: null } });
  const key =
    cycle
      .filter((link) => link.cause)
      .map(keyOf)
      .sort()[0] ?? keyOf(root);
  return { links, root: root as Chain['root'], key };
}

function keyOf({ cause, root, object, snapshot }: Link): string {
  return [cause, snapshot.cluster ?? '', root ?? subjectOf(object)].join('|');
}
