/** Generators of small clusters and of pods to try on them. Few values, so that they often collide. */
import fc from 'fast-check';
import { node, pod, ref } from '../../sandbox/cluster/index.ts';

const ZONE = 'topology.kubernetes.io/zone';
const HOST = 'kubernetes.io/hostname';
const GPU = 'example.com/gpu';
const ZONES = ['a', 'b', 'c'];
const NAMESPACES = ['red', 'blue'];

const oneOf = fc.constantFrom;
/** Set in one case out of `odds`. */
const rarely = (odds, arbitrary) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: odds - 1 }, { arbitrary, weight: 1 });
const some = (arbitrary, maxLength = 2) => fc.array(arbitrary, { minLength: 1, maxLength });

const effect = oneOf('NoSchedule', 'NoExecute', 'PreferNoSchedule');
const taint = fc.record({ key: oneOf('team', 'spot'), value: oneOf('', 'x', 'y'), effect });

const nodeOptions = fc.record({
  cpu: oneOf('1', '1900m', '4', '8'),
  memory: oneOf('2Gi', '4G', '16Gi'),
  pods: oneOf(3, 12, 110, 110),
  gpus: rarely(3, oneOf('1', '4')),
  labels: fc.record({
    [ZONE]: oneOf(...ZONES, ...ZONES, undefined),
    disk: oneOf('ssd', 'hdd', undefined),
    cores: oneOf('2', '16', 'many', undefined),
  }),
  taints: rarely(3, fc.uniqueArray(taint, { maxLength: 2, selector: ({ key }) => key })),
  spec: fc.record({ unschedulable: rarely(8, fc.constant(true)) }),
});

/** With room for all, it is affinity and spread that decide. */
const roomyNode = nodeOptions.map((options) => ({
  ...options,
  cpu: '96',
  memory: '256Gi',
  pods: 110,
  gpus: '64',
}));

export function nodeFrom(name, { gpus, ...options }) {
  const made = node(name, options);
  made.status.allocatable[GPU] = gpus;
  return made;
}

const nodeRequirement = fc.oneof(
  fc.record({
    key: fc.constant(ZONE),
    operator: oneOf('In', 'NotIn'),
    values: some(oneOf(...ZONES)),
  }),
  fc.record({ key: oneOf('disk', 'cores'), operator: oneOf('Exists', 'DoesNotExist') }),
  fc.record({
    key: fc.constant('cores'),
    operator: oneOf('Gt', 'Lt'),
    values: oneOf(['2'], ['8']),
  }),
);
const nodeTerm = fc.record({
  matchExpressions: rarely(1, some(nodeRequirement)),
  matchFields: rarely(
    6,
    some(
      fc.record({
        key: oneOf('metadata.name'),
        operator: oneOf('In', 'NotIn'),
        values: oneOf(['node-0'], ['node-1']),
      }),
      1,
    ),
  ),
});

const app = oneOf('web', 'db', 'cache');
const labelSelector = fc.oneof(
  { weight: 6, arbitrary: fc.record({ matchLabels: fc.record({ app }) }) },
  {
    weight: 3,
    arbitrary: fc.record({
      matchExpressions: some(
        fc.record({ key: oneOf('app'), operator: oneOf('In', 'NotIn'), values: some(app) }),
        1,
      ),
    }),
  },
  { weight: 1, arbitrary: oneOf({}, undefined) },
);
const required = (arbitrary) =>
  fc.record({ requiredDuringSchedulingIgnoredDuringExecution: arbitrary });
const podTerms = required(
  some(
    fc.record({
      topologyKey: oneOf(HOST, ZONE),
      labelSelector,
      namespaces: rarely(5, some(oneOf(...NAMESPACES))),
      namespaceSelector: rarely(5, oneOf({}, { matchLabels: { colour: 'blue' } })),
    }),
  ),
);

const policy = rarely(2, oneOf('Honor', 'Ignore'));
const spread = fc
  .record({
    topologyKey: oneOf(HOST, ZONE),
    maxSkew: oneOf(1, 1, 2),
    whenUnsatisfiable: oneOf('DoNotSchedule', 'DoNotSchedule', 'DoNotSchedule', 'ScheduleAnyway'),
    labelSelector,
    matchLabelKeys: rarely(4, fc.constant(['track'])),
    minDomains: rarely(4, oneOf(2, 4)),
    nodeAffinityPolicy: policy,
    nodeTaintsPolicy: policy,
  })
  .filter((rule) => !rule.minDomains || rule.whenUnsatisfiable === 'DoNotSchedule')
  .filter((rule) => !rule.matchLabelKeys || rule.labelSelector);

const toleration = fc.oneof(
  fc.record({ key: oneOf('team', 'spot'), value: oneOf('', 'x', 'y'), effect: rarely(2, effect) }),
  fc.record({
    key: oneOf('team', 'spot', 'node.kubernetes.io/unschedulable', undefined),
    operator: oneOf('Exists'),
    effect: rarely(2, effect),
  }),
);

const amounts = fc.record({
  cpu: rarely(2, oneOf('0', '0.07', '100m', '500m', '1', '1.9')),
  memory: rarely(2, oneOf('64Mi', '5e8', '1Gi', '2Gi')),
});
const container = fc.record({
  resources: fc.oneof(
    { weight: 8, arbitrary: fc.record({ requests: amounts }) },
    { weight: 2, arbitrary: fc.record({ limits: amounts }) },
    { weight: 1, arbitrary: fc.record({ limits: fc.record({ [GPU]: oneOf('1', '2') }) }) },
  ),
});
const initContainer = fc
  .tuple(container, rarely(2, oneOf('Always')))
  .map(([fields, restartPolicy]) => ({ ...fields, restartPolicy }));

const podOptions = fc.record({
  namespace: oneOf('red', ...NAMESPACES),
  labels: fc.record({ app, track: oneOf('stable', 'canary', undefined) }),
  port: rarely(
    4,
    fc.record({
      containerPort: oneOf(80),
      hostPort: oneOf(80, 80, 443),
      protocol: oneOf('TCP', 'TCP', 'UDP'),
      hostIP: oneOf(undefined, '127.0.0.1', '127.0.0.2'),
    }),
  ),
  portOnInit: fc.boolean(),
  podLevel: rarely(12, oneOf({ cpu: '1500m' }, { memory: '3Gi' })),
  claim: rarely(8, oneOf(...ZONES, 'labelled')),
  containers: some(container),
  initContainers: rarely(3, some(initContainer, 3)),
  spec: fc.record({
    runtimeClassName: rarely(8, oneOf('heavy')),
    nodeSelector: rarely(6, oneOf({ disk: 'ssd' }, { [ZONE]: 'a' }, { disk: 'hdd', [ZONE]: 'b' })),
    tolerations: rarely(2, some(toleration)),
    topologySpreadConstraints: rarely(
      3,
      fc.uniqueArray(spread, { maxLength: 2, selector: (rule) => rule.topologyKey }),
    ),
    affinity: fc.record({
      nodeAffinity: rarely(5, required(fc.record({ nodeSelectorTerms: some(nodeTerm) }))),
      podAffinity: rarely(6, podTerms),
      podAntiAffinity: rarely(6, podTerms),
    }),
  }),
});

export function podFrom(name, options) {
  const { namespace, labels, port, portOnInit, podLevel, claim, spec } = options;
  // Pod-level requests must cover the containers', so there the containers ask for nothing.
  const named = (prefix, list = []) =>
    list.map((fields, at) => ({
      ...fields,
      ...(podLevel && { resources: {} }),
      name: `${prefix}-${at}`,
      image: 'app',
    }));
  const containers = named('main', options.containers);
  const initContainers = named('init', options.initContainers);
  ((portOnInit && initContainers[0]) || containers[0]).ports = port && [port];
  const volumes = claim && [{ name: 'data', persistentVolumeClaim: { claimName: claim } }];
  const resources = podLevel && { requests: podLevel };
  return pod(`${namespace}/${name}`, {
    labels,
    spec: { ...spec, containers, initContainers, volumes, resources },
  });
}

export const world = (podsToTry) =>
  fc.record({
    nodes: fc.oneof(some(nodeOptions, 4), fc.array(roomyNode, { minLength: 2, maxLength: 4 })),
    residents: fc.array(
      fc.record({
        options: podOptions,
        at: fc.nat(),
        state: oneOf('running', 'running', 'terminating', 'finished'),
      }),
      { maxLength: 5 },
    ),
    newcomers: fc.array(podOptions, { minLength: podsToTry, maxLength: podsToTry }),
  });

function boundClaim(namespace, name, { labels, nodeAffinity }) {
  const volumeName = `${namespace}-${name}`;
  const accessModes = ['ReadWriteMany'];
  const volume = ref('v1', 'PersistentVolume', volumeName);
  const claim = ref('v1', 'PersistentVolumeClaim', `${namespace}/${name}`);
  return [
    {
      ...volume,
      metadata: { ...volume.metadata, labels },
      spec: {
        accessModes,
        capacity: { storage: '1Gi' },
        hostPath: { path: '/data' },
        nodeAffinity,
      },
    },
    {
      ...claim,
      metadata: { ...claim.metadata, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { accessModes, volumeName, resources: { requests: { storage: '1Gi' } } },
    },
  ];
}

const inZone = (zone) => ({
  required: {
    nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }],
  },
});

/** What the generated pods refer to. The claim `blue/anywhere` comes last. */
export const surroundings = [
  {
    ...ref('node.k8s.io/v1', 'RuntimeClass', 'heavy'),
    handler: 'heavy',
    overhead: { podFixed: { cpu: '600m', memory: '1Gi' } },
  },
  ...NAMESPACES.flatMap((name) => [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels: { colour: name } } },
    ...ZONES.flatMap((zone) => boundClaim(name, zone, { nodeAffinity: inZone(zone) })),
    ...boundClaim(name, 'labelled', { labels: { [ZONE]: 'a__b' } }),
  ]),
  ...boundClaim('blue', 'anywhere', {}),
];
