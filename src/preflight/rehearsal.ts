/** Plays a drain through: evict what the budgets allow, place the replacements, and go round again. */
import type { Budget } from '../cluster/objects/budget.ts';
import type { Node } from '../cluster/objects/node.ts';
import { controllerOf } from '../cluster/objects/object.ts';
import type { Pod } from '../cluster/objects/pod.ts';
import { Deployments, StatefulSets } from '../cluster/objects/workloads.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import type { Blocker } from '../diagnosis/blocker.ts';
import { budgetsOf, isHealthy, tallyOf } from '../diagnosis/drains/budget.ts';
import { evictionOf } from '../diagnosis/drains/eviction.ts';
import { workloadNameOf } from '../diagnosis/owners.ts';
import { Moves } from '../diagnosis/scheduling/moves.ts';
import type { Placed } from '../diagnosis/scheduling/placed.ts';
import { CORDON, untolerated } from '../diagnosis/scheduling/taints.ts';
import { NewNodes, type Provisioner } from './new-nodes.ts';
import { needsOf, nodeFor, preempt, type Scene, suits } from './placement.ts';

/** What a drain has taken from a budget. */
export interface Account {
  budget: Budget;
  allowed: number;
  /** Healthy pods that have gone, and have no replacement running. */
  lost: Set<Pod>;
  /** The drained node's pods that need its leave. */
  pods: Pod[];
}

export class Rehearsal implements Scene {
  readonly moves: Moves;
  readonly accounts = new Map<Budget, Account>();
  /** Pods that are never evicted, as their budget has run out for good. */
  readonly stuck = new Map<Pod, Account>();
  /** Pods whose replacements fit nowhere, and why no node is made where one might be. */
  readonly homeless = new Map<Pod, Blocker | undefined>();
  readonly onNewNodes = new Map<Pod, Provisioner>();
  readonly preemptions = new Map<Pod, Placed[]>();
  /** Pods whose replacements land on the drained node again. */
  readonly returning: Pod[] = [];
  readonly #newNodes = new NewNodes(this);

  constructor(
    readonly node: Node,
    readonly snapshot: Snapshot,
    readonly surge = false,
  ) {
    this.moves = new Moves(snapshot, node);
    if (surge) this.#newNodes.add();
  }

  /** `pods` are those that could be evicted now, in the order in which they get their turn. */
  play(pods: readonly Pod[]): this {
    const waiting = new Map(pods.map((pod) => [pod, this.#accountFor(pod)]));
    do {
      for (const [pod, account] of waiting) {
        if (account && account.lost.size >= account.allowed) continue;
        waiting.delete(pod);
        this.#remove(pod);
      }
      // Whatever leaves or lands may make way for a replacement that is still pending.
    } while (this.#placePending());

    for (const [pod, account] of waiting) this.stuck.set(pod, account as Account);
    return this;
  }

  #accountFor(pod: Pod): Account | undefined {
    const eviction = evictionOf(pod, this.snapshot);
    const account = eviction.allowed && eviction.spends ? this.#open(eviction.spends) : undefined;
    account?.pods.push(pod);
    return account;
  }

  #open(budget: Budget): Account {
    const { allowed } = tallyOf(budget, this.snapshot);
    const account = this.accounts.get(budget) ?? { budget, allowed, lost: new Set(), pods: [] };
    this.accounts.set(budget, account);
    return account;
  }

  #remove(pod: Pod): void {
    this.moves.remove({ pod, node: this.node });
    this.#mourn(pod);
  }

  #mourn(pod: Pod): void {
    // An unready pod's replacement is taken to be unready too, so the budget's count stays.
    if (isHealthy(pod))
      for (const budget of budgetsOf(pod, this.snapshot)) this.#open(budget).lost.add(pod);
    if (controllerOf(pod) && !pod.metadata.deletionTimestamp) this.homeless.set(pod, undefined);
  }

  /** Whether any replacement found a node. */
  #placePending(): boolean {
    let placed = false;
    for (const pod of this.homeless.keys()) {
      const node = this.#nodeFor(pod);
      if (!node) continue;
      placed = true;
      this.moves.replace(pod, node);
      this.homeless.delete(pod);
      for (const { lost } of this.accounts.values()) lost.delete(pod);
    }
    return placed;
  }

  #nodeFor(pod: Pod): Node | undefined {
    const needs = needsOf(pod, this);
    const ignoresCordon = untolerated(pod.spec, [CORDON]).length === 0 && suits(needs, this.node);
    if (ignoresCordon || templateNodeOf(pod, this.snapshot) === this.node.metadata.name) {
      this.returning.push(pod);
      return this.node;
    }
    const free = nodeFor(needs, this);
    if (free) return free;

    const cleared = preempt(pod, needs, this);
    if (cleared) {
      this.preemptions.set(pod, cleared.victims);
      for (const victim of cleared.victims) this.#mourn(victim.pod);
      return cleared.node;
    }
    const growth = this.#newNodes.growFor(pod, needs);
    if (growth.node) this.onNewNodes.set(pod, growth.by);
    else this.homeless.set(pod, growth.refusal);
    return growth.node;
  }
}

/** A template that names a node passes the scheduler by, and so the cordon too. */
function templateNodeOf(pod: Pod, snapshot: Snapshot): string | undefined {
  const { kind, name } = workloadNameOf(pod);
  const workloads = [Deployments, StatefulSets].find((one) => one.kind === kind);
  return (
    workloads && snapshot.get(workloads, name, pod.metadata.namespace)?.spec.template.spec.nodeName
  );
}
