import { isDeepStrictEqual } from 'node:util';
import type { Node } from '../../cluster/objects/node.ts';
import type { Container, Pod, PodSpec } from '../../cluster/objects/pod.ts';
import type { Workload } from '../../cluster/objects/workloads.ts';
import type { Snapshot } from '../../cluster/snapshot.ts';
import { podsOf } from '../../diagnosis/pods/workloads.ts';
import { amountOf, formatAmount } from '../../diagnosis/quantity.ts';
import { effectiveRequests, requestsOf } from '../../diagnosis/scheduling/requests.ts';
import { freeOn } from '../../diagnosis/scheduling/room.ts';
import { survey } from '../../diagnosis/scheduling/survey.ts';
import { listed } from '../../text/phrases.ts';
import { refuse, type Remedy } from '../remedy.ts';
import { patch } from '../writes/patch.ts';
import {
  editableWorkloadOf,
  fitWith,
  POD_SPEC,
  podIn,
  rolloutEffect,
  TEMPLATE_RIGHTS,
} from './template.ts';

/** Quantities by resource, as they will be written. */
type Requests = Record<string, string>;

const MEBIBYTE = 2 ** 20;
/** Suggestions are rounded down to these, so that a plan does not change with every pod that comes and goes. */
const STEPS = new Map([
  ['cpu', 100],
  ['memory', 128 * MEBIBYTE],
  ['ephemeral-storage', 1024 * MEBIBYTE],
]);

const requestOf = (container: Container, resource: string): number =>
  requestsOf(container)[resource] ?? 0;

export const setRequests: Remedy = {
  id: 'set-requests',
  risk: 'medium',
  title: 'Set requests that fit a node',
  needs: TEMPLATE_RIGHTS,

  plan(situation) {
    const { snapshot } = situation;
    const pod = podIn(situation);
    if (!pod) return undefined;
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
    const value = situation.input?.trim() ?? textOf(suggested);
    const input = { label: `Requests of container ${container.name}`, value };
    const isDrastic = short.some(
      (one) => amountOf(one, suggested[one]) < requestOf(container, one) / 2,
    );
    if (situation.input === undefined && isDrastic)
      return refuse(
        'To fit, the request would be cut by more than half. Enter a value that its owner stands by.',
        input,
      );
    // The rollout would need room for a new copy of each of those too.
    const runsElsewhere = podsOf(workload, snapshot).some(
      (other) =>
        other.spec.nodeName &&
        isDeepStrictEqual(effectiveRequests(other.spec), effectiveRequests(pod.spec)),
    );
    if (situation.input === undefined && runsElsewhere)
      return refuse(
        'Other replicas run with this request, so it is room that is lacking. Enter a value to lower it anyway.',
        input,
      );
    const requests = parseRequests(value, container);
    if (typeof requests === 'string') return refuse(requests, input);

    const resources = {
      ...container.resources,
      requests: { ...container.resources.requests, ...requests },
    };
    const resized = pod.spec[list].map((one) => (one === container ? { ...one, resources } : one));
    const spec = { ...pod.spec, [list]: resized };
    const nodes = fitWith(pod, spec, snapshot);
    if (typeof nodes === 'string') return refuse(nodes, input);

    const at = [...POD_SPEC, list, { where: { name: container.name } }, 'resources', 'requests'];
    const sets = Object.entries(requests).map(([resource, to]) => ({
      path: [...at, resource],
      to,
    }));
    return {
      title: `Set the requests of ${container.name} in ${name} to ${textOf(requests)}`,
      effect: `${rolloutEffect(workload, nodes)}${shortfall(workload, spec, nodes, snapshot)} A pod that uses more than it requests is slowed or evicted first.`,
      writes: [patch(workload, snapshot, ...sets)],
      input,
    };
  },
};

function textOf(requests: Requests): string {
  return Object.entries(requests)
    .map((pair) => pair.join('='))
    .join(' ');
}

/** The most that the container could ask for on the nearest node. */
function suggestion(
  pod: Pod,
  container: Container,
  short: string[],
  node: Node,
  snapshot: Snapshot,
): Requests {
  const total = effectiveRequests(pod.spec);
  const entries = short.map((resource) => {
    const excess = (total[resource] ?? 0) - freeOn(node, resource, snapshot);
    const step = STEPS.get(resource) ?? 1;
    const steps = Math.max(0, Math.floor((requestOf(container, resource) - excess) / step));
    return [resource, formatAmount(resource, steps * step)] as const;
  });
  return Object.fromEntries(entries);
}

/** The requests, or what is wrong with them. */
function parseRequests(text: string, { resources }: Container): Requests | string {
  const requests: Requests = {};
  for (const pair of text
    .split(/\s*[=:]\s*/)
    .join('=')
    .split(/[\s,]+/)) {
    const [, resource = '', quantity = ''] = /^([^=]+)=([^=]+)$/.exec(pair) ?? [];
    const amount = amountOf(resource, quantity);
    if (!STEPS.has(resource) || amount <= 0)
      return `Enter requests for ${listed([...STEPS.keys()])} like this: cpu=500m memory=2Gi.`;
    if (resource !== 'cpu' && amount < MEBIBYTE)
      return `${pair} is less than 1Mi. Mebibytes are written Mi, as in 512Mi.`;
    const limit = resources.limits[resource];
    if (limit !== undefined && amount > amountOf(resource, limit))
      return `${pair} is above the container's limit of ${limit}.`;
    requests[resource] = quantity;
  }
  return requests;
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
