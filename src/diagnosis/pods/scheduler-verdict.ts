import type { Pod } from '../../cluster/objects/pod.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { because, type Blocker } from '../blocker.ts';
import { claimNamesOf } from '../deletions/claim-users.ts';
import { formatAmount } from '../quantity.ts';
import { constraintsOf } from '../scheduling/fit.ts';
import { effectiveRequests } from '../scheduling/requests.ts';
import {
  nearestFirst,
  type SchedulerMessage,
  type Verdict,
} from '../scheduling/scheduler-message.ts';

/** Reasons that the model has no objects for. */
const BEYOND_THE_MODEL: [RegExp, string][] = [
  [/^no nodes available/, 'no-nodes'],
  [/max volume count/, 'volume-limit-reached'],
  [/ReadWriteOncePod|no available disk/, 'claim-taken'],
  [/enough free storage/, 'no-storage-capacity'],
  [/cannot allocate all claims|resourceclaim/i, 'devices-not-allocated'],
];

/** The scheduler's own account, with what the pod asks for set beside each reason. */
export function explainFromMessage(pod: Pod, said: SchedulerMessage, snapshot: Snapshot): Blocker {
  const verdicts = nearestFirst(said);
  const claims = claimNamesOf(pod);
  const first = verdicts[0]?.text ?? '';
  const cause = BEYOND_THE_MODEL.find(([wording]) => wording.test(first))?.[1];
  if (cause) {
    const root = cause === 'no-nodes' || cause === 'volume-limit-reached' ? 'nodes' : undefined;
    const devices = pod.spec.resourceClaims.flatMap(
      (claim) => claim.resourceClaimName ?? claim.resourceClaimTemplateName ?? [],
    );
    return because(cause, { claims, devices, said: first }, { root });
  }

  const reasons = verdicts.map((verdict) => {
    const asked = askedFor(verdict, pod, snapshot);
    const count = verdict.nodes === undefined ? '' : `${verdict.nodes} `;
    return `${count}${verdict.text}${asked ? ` (it needs ${asked})` : ''}`;
  });
  const isShortage = verdicts[0]?.type === 'room' || verdicts[0]?.type === 'slots';
  return because(
    'scheduler-refuses',
    { reasons: reasons.join('; ') || 'no reason given', total: said.total },
    { root: isShortage ? first : undefined },
  );
}

function askedFor({ type, text }: Verdict, pod: Pod, snapshot: Snapshot): string {
  if (type === 'room') {
    const resource = text.replace('Insufficient ', '');
    const amount = effectiveRequests(pod.spec)[resource];
    return amount ? formatAmount(resource, amount) : '';
  }
  if (/volume/i.test(text)) return claimNamesOf(pod).join(', ');
  if (type === 'taint' || type === 'down' || type === 'cordon' || type === 'slots') return '';
  const constraints = constraintsOf(pod, snapshot).filter((one) => one.type === type);
  return (type === 'anti-affinity' ? constraints.slice(0, 1) : constraints)
    .map(({ wants }) => wants)
    .join(', ');
}
