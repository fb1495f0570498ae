import { createHash } from 'node:crypto';
import type { KubeObject } from '../cluster/objects/object.ts';
import type { Chain } from '../diagnosis/chain.ts';
import { situationFor } from '../playbooks/declared/borrowed.ts';
import { contained } from '../playbooks/examine.ts';
import type { Library } from '../playbooks/library.ts';
import { tame } from '../text/untrusted.ts';
import { objectionTo } from '../remedies/guards.ts';
import {
  type Input,
  type Plan,
  type Remedy,
  type Risk,
  RISKS,
  type Situation,
} from '../remedies/remedy.ts';
import { diffOf, typeOf } from '../remedies/writes/registry.ts';

const TITLE_LIMIT = 200;
const TEXT_LIMIT = 600;

/** A remedy as it stands for one finding: a plan that can be approved, or the reason why not. */
export interface Offer {
  id: string;
  title: string;
  risk: Risk;
  refused: string | null;
  /** The writes in words; with a refusal, the change to make at the object's source. */
  diff: string[];
  input?: Input;
  plan?: Plan;
  /** An approval is for the plan with this hash, and no other. */
  hash?: string;
}

/** What people have already done about an incident, by remedy. */
export interface Past {
  inputs: Record<string, string>;
  runs: Record<string, number>;
}

/** The remedies of every link, the gentlest first: by risk, and then from the root up. */
export function offersFor(
  chain: Chain,
  stuck: readonly KubeObject[],
  library: Library,
  past?: Past,
): Offer[] {
  const offers = new Map<string, Offer>();
  for (const link of chain.links.toReversed()) {
    for (const id of link.cause ? library.cause(link.cause).remedies : []) {
      const remedy = library.remedy(id);
      if (!remedy || offers.has(id)) continue;
      const { snapshot } = link;
      const situation = {
        link,
        snapshot,
        chain,
        stuck,
        input: past?.inputs[id],
        earlierRuns: past?.runs[id] ?? 0,
      };
      const offer = contained(snapshot, `remedy ${id}`, () => {
        const fitting = situationFor(remedy, situation, library);
        return fitting && offerOf(remedy, fitting);
      });
      if (offer) offers.set(id, offer);
    }
  }
  return [...offers.values()].sort((a, b) => RISKS.indexOf(a.risk) - RISKS.indexOf(b.risk));
}

function offerOf(remedy: Remedy, situation: Situation): Offer | undefined {
  const proposal = remedy.plan(situation);
  if (!proposal) return undefined;
  const { id, risk } = remedy;
  const input = proposal.input && {
    ...proposal.input,
    label: tame(proposal.input.label, TITLE_LIMIT),
  };
  if ('refused' in proposal) {
    return {
      id,
      risk,
      title: remedy.title,
      refused: tame(proposal.refused, TEXT_LIMIT),
      diff: [],
      input,
    };
  }

  const title = tame(proposal.title, TITLE_LIMIT);
  const diff = diffOf(proposal.writes);
  const clusters = situation.chain.links.flatMap(({ snapshot }) => snapshot.visited());
  const objection = objectionTo(proposal, clusters);
  if (objection) {
    return {
      id,
      risk,
      title,
      refused: tame(objection.refused, TEXT_LIMIT),
      diff: objection.atSource ? diff : [],
    };
  }

  const attest = proposal.attest && tame(proposal.attest, TEXT_LIMIT);
  const plan = { ...proposal, title, effect: tame(proposal.effect, TEXT_LIMIT), attest, input };
  const hash = createHash('sha256')
    .update(JSON.stringify([id, plan.writes, plan.temporary]))
    .digest('hex');
  return { id, risk, title, refused: null, diff, input, plan, hash: hash.slice(0, 24) };
}

export function canBeUndone(plan: Plan, risk: Risk): boolean {
  // Undo takes one click, which must not start a change that would itself need two people.
  if (plan.irreversible || (risk === 'high' && !plan.temporary)) return false;
  return plan.writes.every(
    (write) => 'reverse' in typeOf(write) || typeOf(write).needsNoUndo?.(write),
  );
}
