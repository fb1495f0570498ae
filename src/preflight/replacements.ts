/** What a rehearsed drain has shown: budgets that run out, and replacements with no easy way. */
import { NodePools } from '../cluster/objects/karpenter.ts';
import { controllerOf, namesOf } from '../cluster/objects/object.ts';
import { type Pod, Pods } from '../cluster/objects/pod.ts';
import type { Snapshot } from '../cluster/snapshot.ts';
import { because, waitingOn } from '../diagnosis/blocker.ts';
import { arithmeticOf, isHealthy, tallyOf } from '../diagnosis/drains/budget.ts';
import { groupBy } from '../diagnosis/indexes.ts';
import { subjectOf } from '../diagnosis/owners.ts';
import type { Severity } from '../playbooks/schema.ts';
import { type Concern, nameOf } from './concern.ts';
import { appOf } from './evictions.ts';
import { explainUnreplaced } from './no-place.ts';
import type { Outcome } from './outcome.ts';
import { needsOf, nodeFor } from './placement.ts';
import type { Account, Rehearsal } from './rehearsal.ts';

/** `comesBack` says that the node returns after the drain, as in an upgrade. */
export function replacementConcerns({ worst, isRace }: Outcome, comesBack: boolean): Concern[] {
  const { node, accounts, stuck, homeless, onNewNodes, preemptions, returning } = worst;
  const deadlocked = new Set(stuck.values());
  const slow = [...accounts.values()].filter(
    (account) => !deadlocked.has(account) && account.pods.length > account.allowed,
  );
  const isTold = (pod: Pod): boolean => [...deadlocked].some(({ lost }) => lost.has(pod));
  const about = (pod: Pod): Pick<Concern, 'object' | 'nodes' | 'pods'> => ({
    object: pod,
    nodes: [node],
    pods: [pod],
  });

  const ifPending = (pod: Pod): Severity =>
    comesBack && waitsByDesign(pod, worst) ? 'info' : 'warning';

  return [
    ...[...deadlocked].map((account) => deadlockConcern(account, worst, isRace)),
    ...slow.map((account) => slowConcern(account, worst)),
    ...[...homeless.keys()]
      .filter((pod) => !isTold(pod))
      .map((pod): Concern => ({
        ...about(pod),
        severity: ifPending(pod),
        title: `${appOf(pod)} has nowhere to go`,
        explain: () => explainUnreplaced(pod, worst),
      })),
    ...[...onNewNodes].map(([pod, by]): Concern => {
      const isAwaited = slow.some(({ pods }) => pods.includes(pod));
      const isSure = by === 'Karpenter';
      const doubt = isAwaited ? 'warning' : ifPending(pod);
      return {
        ...about(pod),
        severity: isSure ? 'info' : doubt,
        title: `${by} has to add a node`,
        explain: (snapshot, pods) =>
          because(isSure ? 'needs-karpenter-node' : 'needs-autoscaler-node', {
            apps: [...new Set(pods.map(appOf))].sort(),
            seesPools: snapshot.sees(NodePools),
          }),
      };
    }),
    ...[...preemptions].map(([pod, victims]): Concern => ({
      ...about(pod),
      severity: 'warning',
      title: `${appOf(pod)} would preempt other pods`,
      explain: () =>
        because('replacement-preempts', {
          victims: victims.map((victim) => nameOf(victim.pod)),
          node: victims[0]?.node.metadata.name,
        }),
    })),
    ...returning.map((pod): Concern => ({
      ...about(pod),
      severity: 'info',
      title: `${appOf(pod)} can come back to the drained node`,
      explain: () => because('replacement-ignores-cordon'),
    })),
  ];
}

/** Replicas that keep apart over as many nodes, or sit on local disks, are meant to run one short. */
function waitsByDesign(pod: Pod, rehearsal: Rehearsal): boolean {
  const replicas = rehearsal.snapshot.memo(healthyByWorkload).get(subjectOf(pod)) ?? [];
  if (replicas.every((other) => rehearsal.moves.gone.has(other))) return false;
  const rules = needsOf(pod, rehearsal).filter(({ type }) => type !== 'room' && type !== 'slots');
  return nodeFor(rules, rehearsal) === undefined;
}

function healthyByWorkload(snapshot: Snapshot): Map<string, Pod[]> {
  return groupBy(
    snapshot.list(Pods).filter((pod) => controllerOf(pod) && isHealthy(pod)),
    subjectOf,
  );
}

function deadlockConcern(account: Account, rehearsal: Rehearsal, isRace: boolean): Concern {
  const { budget, allowed, lost, pods } = account;
  const { node, snapshot, stuck } = rehearsal;
  const held = pods.filter((pod) => stuck.has(pod));
  const unreplaced = [...lost][0] as Pod;
  return {
    severity: isRace ? 'warning' : 'critical',
    title: `Budget ${nameOf(budget)} ${isRace ? 'may' : 'will'} deadlock`,
    object: budget,
    explain() {
      const arithmetic = arithmeticOf(budget, tallyOf(budget, snapshot));
      const facts = { allowed, arithmetic, isRace, node: node.metadata.name, held: namesOf(held) };
      return waitingOn(unreplaced, {
        reason: because('budget-will-deadlock', facts),
        explain: () => explainUnreplaced(unreplaced, rehearsal),
      });
    },
    nodes: [node],
    pods: held,
  };
}

function slowConcern({ budget, allowed, pods }: Account, { node }: Rehearsal): Concern {
  const facts = {
    allowed,
    count: pods.length,
    node: node.metadata.name,
    rounds: Math.ceil(pods.length / allowed),
  };
  return {
    severity: 'info',
    title: `Budget ${nameOf(budget)} slows the drain`,
    object: budget,
    explain: () => because('budget-slows-drain', facts),
    nodes: [node],
    pods,
  };
}
