import { refOf } from '../cluster/objects/object.ts';
import type { Facts, Symptom } from '../diagnosis/blocker.ts';
import type { Chain, Link } from '../diagnosis/chain.ts';
import { workloadNameOf } from '../diagnosis/owners.ts';
import { clip } from '../text/phrases.ts';
import { tame } from '../text/untrusted.ts';
import { FAULT } from './examine.ts';
import { type Scope, toCel } from './expression.ts';
import type { InPlaybook, Library } from './library.ts';
import type { Playbook } from './playbook.ts';
import type { CauseEntry, StepEntry } from './schema.ts';
import { Filler } from './template.ts';

const WHY_LIMIT = 600;
const TITLE_LIMIT = 140;
/** A kind, a namespace and a name at their longest. */
const REF_LIMIT = 400;

export interface Step {
  text: string;
  result: 'passed' | 'failed' | 'unknown' | 'manual';
  evidence?: string;
  command?: string;
}

/** A chain in a playbook's words. */
export interface Story {
  playbook: string;
  cause: string;
  why: string;
  /** Where the root's own words begin in `why`. */
  rootAt?: number;
  chain: string[];
  /** What the last object in the chain lacks. */
  end?: string;
  steps: Step[];
  warnings: string[];
  handoff?: string;
}

interface Chapter {
  entry: InPlaybook<CauseEntry>;
  fill: Filler;
}

export function narrate(chain: Chain & { symptom?: Symptom }, library: Library): Story {
  const { links, root, symptom } = chain;
  const chapterOf = (link: Link, cause: string): Chapter => {
    const entry = library.cause(cause);
    return { entry, fill: fillerFor(link, link.facts, entry.playbook) };
  };
  const chapters = links.flatMap((link) => (link.cause ? [chapterOf(link, link.cause)] : []));
  const last = chapterOf(root, root.cause);
  const usesOc = chapters.some(({ entry }) => entry.playbook.cli === 'oc');
  // A team's added steps are filled in once, from their playbook's link nearest the root.
  const fillers = new Map<Playbook, Filler>();
  if (symptom) {
    const { playbook } = library.symptom(symptom.id);
    fillers.set(playbook, fillerFor(links[0] as Link, {}, playbook));
  }
  for (const { entry, fill } of chapters) fillers.set(entry.playbook, fill);
  const steps = [
    ...chapters.flatMap(({ entry, fill }) => stepsOf(entry.steps, fill, usesOc)),
    ...[...fillers].flatMap(([{ addedSteps }, fill]) => stepsOf(addedSteps, fill, false)),
  ];
  const warnings = chapters
    .toReversed()
    .flatMap(({ entry, fill }) => entry.warnings.map((text) => fill.words(text)));
  const withHandoff = chapters.findLast(({ entry }) => entry.handoff);

  return {
    playbook: last.entry.playbook.id,
    cause: root.cause,
    ...whyFrom(chapters.map(({ entry, fill }) => fill.words(entry.why))),
    chain: links
      .map(({ object }) => shownRef(object))
      .filter((ref, at, all) => ref !== all[at - 1]),
    end: last.entry.end && last.fill.words(last.entry.end),
    steps: steps.filter(({ text }, at) => steps.findIndex((other) => other.text === text) === at),
    warnings: [...new Set(warnings.filter(Boolean))],
    handoff: withHandoff?.fill.lines(withHandoff.entry.handoff ?? ''),
  };
}

export function shownRef(object: Link['object']): string {
  return tame(refOf(object), REF_LIMIT);
}

/** `count` is how many objects have this symptom for the same cause. */
export function titleOf(symptom: Symptom, link: Link, count: number, library: Library): string {
  const { title, playbook } = library.symptom(symptom.id);
  return clip(fillerFor(link, { count, ...symptom.facts }, playbook).words(title), TITLE_LIMIT);
}

/** The root is always told. The links above it are added, nearest first, while they fit. */
function whyFrom(sentences: string[]): Pick<Story, 'why' | 'rootAt'> {
  const [root = '', ...above] = [...new Set(sentences)].reverse();
  let why = clip(root, WHY_LIMIT);
  const rootLength = why.length;
  for (const sentence of above) {
    if (sentence.length + 1 + why.length <= WHY_LIMIT) why = `${sentence} ${why}`.trim();
  }
  return { why, rootAt: why.length - rootLength };
}

function stepsOf(steps: readonly StepEntry[], fill: Filler, usesOc: boolean): Step[] {
  const resultOf = (check: string | undefined): Step['result'] => {
    if (check === undefined) return 'manual';
    const passed = fill.test(check);
    if (passed === undefined) return 'unknown';
    return passed ? 'passed' : 'failed';
  };
  return steps
    .filter(({ when }) => when === undefined || fill.test(when))
    .map(({ text, check, evidence, command }) => ({
      text: fill.words(text),
      result: resultOf(check),
      evidence: (evidence && fill.words(evidence)) || undefined,
      command: command && fill.command(usesOc ? command.replaceAll('kubectl ', 'oc ') : command),
    }));
}

/** Every entry can use `kind`, `name`, `ns`, `workload` and `now` beside its own facts. */
export function scopeOf({ object, snapshot }: Link, facts: Facts): Scope {
  const { name, namespace = '' } = object.metadata;
  const workload = workloadNameOf(object).name;
  const scope = toCel({ kind: object.kind, name, ns: namespace, workload, ...facts }) as Scope;
  return { now: new Date(snapshot.now), ...scope };
}

export function fillerFor(
  link: Link,
  facts: Facts,
  { id, detect }: Pick<Playbook, 'id' | 'detect'>,
): Filler {
  const onFault = (fault: string): void =>
    link.snapshot.noteBlindSpot(FAULT + id, `In playbook ${id}, ${fault}.`);
  return new Filler(scopeOf(link, facts), onFault, detect !== undefined);
}
