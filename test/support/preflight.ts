import { expect } from 'vitest';
import { node, pod } from '../../sandbox/cluster/builders.ts';
import { inOneGo } from '../../src/cluster/turns.ts';
import { FAULT } from '../../src/playbooks/examine.ts';
import { reportOf } from '../../src/preflight/report.ts';
import { survey } from '../../src/preflight/survey.ts';
import { parseTarget } from '../../src/preflight/target.ts';
import { ago, library, snapshotOf } from './diagnose.ts';

export const ZONE = 'topology.kubernetes.io/zone';
export const HOST = 'kubernetes.io/hostname';

/** Fails if an explainer or a playbook's expression did. */
export function preflightOn(snapshot, target, { surge, stuckAfterMs } = {}) {
  const found = inOneGo(survey({ ...parseTarget(target), surge }, snapshot));
  const report = found.notFound
    ? found
    : inOneGo(reportOf(found, snapshot, { library, stuckAfterMs }));
  expect([...snapshot.blindSpots].filter(([key]) => key.startsWith(FAULT))).toEqual([]);
  return report;
}

/** The builders leave unset fields undefined, which JSON drops. */
export const asStored = (objects) => JSON.parse(JSON.stringify(objects));

/** What a whole dump has even when the cluster has none. */
export const WHOLE = [
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudgetList' },
  { apiVersion: 'v1', kind: 'PodList' },
  { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'kube-system' } },
];

export const preflightIn = (objects, target, options = {}) =>
  preflightOn(snapshotOf(asStored([WHOLE, objects])), target, options);

export const nodes = (count, options = {}) =>
  Array.from({ length: count }, (_, at) => node(`n${at + 1}`, options));

export function running(path, nodeName, { owner, unreadyFor, cpu = '1', ...options } = {}) {
  const made = pod(path, { requests: { cpu }, ...options, spec: { nodeName, ...options.spec } });
  const ready = {
    type: 'Ready',
    status: unreadyFor ? 'False' : 'True',
    lastTransitionTime: ago(unreadyFor ?? 600),
  };
  const ownerReferences = owner ? [{ apiVersion: 'apps/v1', controller: true, ...owner }] : [];
  return {
    ...made,
    metadata: { ...made.metadata, creationTimestamp: ago(600), ownerReferences },
    status: { phase: 'Running', conditions: [ready] },
  };
}

/** A StatefulSet in namespace shop, with one pod on each of the nodes named. */
export function app(name, nodeNames, { namespace = 'shop', ...options } = {}) {
  const owner = { kind: 'StatefulSet', name };
  return [
    {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      metadata: { name, namespace },
      spec: { replicas: nodeNames.length },
    },
    ...nodeNames.map((on, at) =>
      running(`${namespace}/${name}-${at}`, on, { owner, labels: { app: name }, ...options }),
    ),
  ];
}

/** Without a status, so that it is counted from the pods. */
export function budget(name, spec, namespace = 'shop') {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    metadata: { name, namespace },
    spec: { selector: { matchLabels: { app: name } }, ...spec },
  };
}

export const apart = (name, topologyKey = HOST) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey, labelSelector: { matchLabels: { app: name } } },
      ],
    },
  },
});

export const spread = (name, topologyKey = HOST, more = {}) => ({
  topologySpreadConstraints: [
    {
      topologyKey,
      maxSkew: 1,
      whenUnsatisfiable: 'DoNotSchedule',
      labelSelector: { matchLabels: { app: name } },
      ...more,
    },
  ],
});

export const drain = (objects, options = {}) => preflightIn(objects, 'node/n1', options);
export const titles = ({ problems }) =>
  problems.map(({ severity, title }) => `${severity}: ${title}`);
export const oneAtATime = (name) => budget(name, { maxUnavailable: 1 });
export const full = (on) => app(`filler-${on}`, [on], { cpu: '4' });
