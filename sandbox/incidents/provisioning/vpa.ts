import {
  type Client,
  type Fields,
  forEach,
  type KubeObject,
  ref,
  type Simulator,
  smallCrd,
} from '../../cluster/index.ts';

const API_VERSION = 'autoscaling.k8s.io/v1';
const KIND = 'VerticalPodAutoscaler';
const GATE = 'sandbox.example.com/vpa-admission';

/** Stands in for an admission webhook: a pod with this in its spec is resized before it is scheduled. */
export const AWAITS_ADMISSION: Fields = { schedulingGates: [{ name: GATE }] };

export const vpaCrd: KubeObject = smallCrd('autoscaling.k8s.io', KIND);

/** Named after the Deployment that it scales, with no cap, and recommending `memory`. */
export function verticalAutoscaler(path: string, memory: string): KubeObject {
  const vpa = ref(API_VERSION, KIND, path);
  const recommendation = { containerName: 'main', target: { memory }, uncappedTarget: { memory } };
  return {
    ...vpa,
    spec: {
      targetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: vpa.metadata.name },
      updatePolicy: { updateMode: 'Initial' },
    },
    status: { recommendation: { containerRecommendations: [recommendation] } },
  };
}

function recommendationOf(vpa: KubeObject): Fields | undefined {
  return vpa.status?.recommendation?.containerRecommendations[0];
}

/** Lowers the target to `maxAllowed`, which is taken to be below the uncapped one. */
export const vpaRecommender: Simulator = {
  name: 'VPA recommender',
  watch: { [KIND]: API_VERSION },
  reconcile: (seen, client) =>
    forEach(seen(KIND), async (vpa) => {
      const current = recommendationOf(vpa);
      const cap = vpa.spec.resourcePolicy?.containerPolicies?.at(-1)?.maxAllowed?.memory;
      const memory = cap ?? current?.uncappedTarget.memory;
      if (!current || current.target.memory === memory) return;
      const containerRecommendations = [{ ...current, target: { memory } }];
      await client.patchStatus(vpa, { recommendation: { containerRecommendations } });
    }),
};

export const vpaAdmission: Simulator = {
  name: 'VPA admission controller',
  watch: { Pod: 'v1' },
  reconcile: (seen, client) =>
    forEach(
      seen('Pod').filter(({ spec }) => spec.schedulingGates?.[0]?.name === GATE),
      (pod) => admit(client, pod),
    ),
};

async function admit(client: Client, pod: KubeObject): Promise<void> {
  const { namespace, labels } = pod.metadata;
  const vpa = await client.get(ref(API_VERSION, KIND, `${namespace}/${labels.app}`));
  const resources = { requests: recommendationOf(vpa)?.target };
  await client.request(
    'PATCH',
    `${await client.pathOf(pod)}/resize`,
    { spec: { containers: [{ name: 'main', resources }] } },
    { contentType: 'application/strategic-merge-patch+json' },
  );
  const vpaUpdates = `Pod resources updated by ${vpa.metadata.name}: container 0: memory request`;
  await client.patch(pod, {
    metadata: { annotations: { vpaUpdates } },
    spec: { schedulingGates: null },
  });
}
