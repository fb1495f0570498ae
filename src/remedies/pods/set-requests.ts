import { isDeepStrictEqual } from 'node:util';
import type { Node } from '../../cluster/objects/node.ts';
import type { Container, Pod, PodSpec } from '../../cluster/objects/pod.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { podsOf } from '../../diagnosis/pods/workloads.ts';
import { type Amounts, amountOf, GIBIBYTE, MEBIBYTE } from '../../diagnosis/quantity.ts';
import { effectiveRequests, requestsOf } from '../../diagnosis/scheduling/requests.ts';
import { freeOn } from '../../diagnosis/scheduling/room.ts';
import { survey } from '../../diagnosis/scheduling/survey.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { amountsLine, typedQuantities } from '../typed-amounts.ts';
import { fitWith, podBehind, willFit } from './stuck-pod.ts';
import { editableWorkloadOf, editTemplate, specWith, TEMPLATE_RIGHTS } from './template.ts';

/** Suggestions are rounded down to these, so that a plan does not change with every pod that comes and goes. */
const STEPS = new Map([
  ['cpu', 100],
  ['memory', 128 * MEBIBYTE],
  ['ephemeral-storage', GIBIBYTE],
]);

const requestOf = (container: Container, resource: string): number =>
  requestsOf(container)[resource] ?? 0;

export const setRequests: Remedy = {
  id: 'set-requests',
  risk: 'medium',
  title: 'Set requests that fit a node',
  needs: TEMPLATE_RIGHTS,

  plan(situation) {
    const { chain, snapshot } = situation;
    const pod = podBehind(situation);
    // Where a dead node or a stuck pod withholds the room, the request is not what is wrong.
    if (!pod || chain.root.object !== pod) return undefined;
    const { shelves, obstacles } = survey(pod, snapshot);
    const short = obstacles.flatMap(({ type, constraint: { subject = '' } }) =>
      (type === 'size' || type === 'room') && STEPS.has(subject) ? subject : [],
    );
    const [scarce] = short;
    if (!shelves[0] || !scarce) return undefined;

    const workload = editableWorkloadOf(pod, snapshot);
    if ('refused' in workload) return workload;
    const container = [...pod.spec.containers, ...pod.spec.initContainers].reduce((largest, one) =>
      requestOf(one, scarce) > requestOf(largest, scarce) ? one : largest,
    );
    const list = pod.spec.containers.includes(container) ? 'containers' : 'initContainers';
    const original = workload.spec.template.spec[list].find(({ name }) => name === container.name);
    const { name } = workload.metadata;
    if (!original || short.some((one) => requestOf(original, one) !== requestOf(container, one))) {
      return refuse(
        `The pod's ${scarce} request is not the one in the template of ${name}. A VerticalPodAutoscaler, a LimitRange or a webhook sets it, or the template has changed.`,
      );
    }

    const suggested = suggestion(pod, container, short, shelves[0].nearest, snapshot);
    const value = situation.input?.trim() || amountsLine(suggested);
    const input = { label: `Requests of container ${container.name}`, value };
    const isDrastic = short.some((one) => (suggested[one] ?? 0) < requestOf(container, one) / 2);
    const isTyped = Boolean(situation.input?.trim());
    if (!isTyped && isDrastic)
      return refuse(
        'To fit, the request would be cut by more than half. Only its owner can say how low it may go.',
        input,
      );
    // The rollout would need room for a new copy of each of those too.
    const runsElsewhere = podsOf(workload, snapshot).some(
      (other) =>
        other.spec.nodeName &&
        isDeepStrictEqual(effectiveRequests(other.spec), effectiveRequests(pod.spec)),
    );
    if (!isTyped && runsElsewhere)
      return refuse(
        'Other replicas run with this request, so it is room that is lacking. Only its owner can say whether less would do.',
        input,
      );
    const requests = typedQuantities(value, suggested, [...STEPS.keys()]);
    if (typeof requests === 'string') return refuse(requests, input);
    const fault = faultIn(requests, container);
    if (fault) return refuse(fault, input);

    const at = [list, { where: { name: container.name } }, 'resources', 'requests'];
    const pairs = Object.entries(requests);
    const changes = pairs.map(([resource, to]) => ({ path: [...at, resource], to }));
    const spec = specWith(pod, changes);
    const nodes = fitWith(pod, spec, snapshot);
    if (typeof nodes === 'string') return refuse(nodes, input);

    const { writes, rollout } = editTemplate(pod, workload, changes, snapshot);
    return {
      title: `Set the requests of ${container.name} in ${name} to ${pairs.map((pair) => pair.join('=')).join(' ')}`,
      effect: `${willFit(nodes)} ${rollout}${shortfall(workload, spec, nodes, snapshot)} A pod that uses more than it requests is slowed or evicted first.`,
      writes,
      input,
    };
  },
};

/** The most that the container could ask for on the nearest node. */
function suggestion(
  pod: Pod,
  container: Container,
  short: string[],
  node: Node,
  snapshot: Snapshot,
): Amounts {
  const total = effectiveRequests(pod.spec);
  const entries = short.map((resource) => {
    const excess = (total[resource] ?? 0) - freeOn(node, resource, snapshot);
    const step = STEPS.get(resource) ?? 1;
    const steps = Math.max(0, Math.floor((requestOf(container, resource) - excess) / step));
    return [resource, steps * step] as const;
  });
  return Object.fromEntries(entries);
}

function faultIn(requests: Record<string, string>, { resources }: Container): string | undefined {
  for (const [resource, quantity] of Object.entries(requests)) {
    const amount = amountOf(resource, quantity);
    if (resource !== 'cpu' && amount < MEBIBYTE)
      return `${resource}=${quantity} is less than 1Mi. Mebibytes are written Mi, as in 512Mi.`;
    const limit = resources.limits[resource];
    if (limit !== undefined && amount > amountOf(resource, limit))
      return `${resource}=${quantity} is above the container's limit of ${limit}.`;
  }
  return undefined;
}

/** A sentence when one pod would fit but not all that wait. */
function shortfall(workload: Workload, spec: PodSpec, nodes: Node[], snapshot: Snapshot): string {
  const waiting = podsOf(workload, snapshot).filter((pod) => !pod.spec.nodeName).length;
  const requests = Object.entries(effectiveRequests(spec)).filter(([, amount]) => amount > 0);
  const placesOn = (node: Node): number =>
    Math.floor(
      Math.min(...requests.map(([resource, amount]) => freeOn(node, resource, snapshot) / amount)),
    );
  const places = nodes.reduce((sum, node) => sum + placesOn(node), 0);
  return places < waiting
    ? ` There is room now for only ${places} of the ${waiting} Pending pods.`
    : '';
}
