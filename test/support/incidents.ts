import { openIncident } from '../../src/incidents/lifecycle.ts';
import { NOW } from './diagnose.ts';

export const EVERY = 15_000;
export const checkAt = (now, blindSpots: string[] = []) => ({
  now,
  everyMs: EVERY,
  blindSpots: new Map(blindSpots.map((key) => [key, `Cannot read ${key}.`])),
});
export const signed = (id, at = NOW) => ({ by: { id }, at });

const target = { apiVersion: 'v1', kind: 'Node', name: 'worker-1', uid: 'u1' };

export function offer(id, risk = 'low', more = {}) {
  const writes = [
    { type: 'patch', target, changes: [{ path: ['spec', 'unschedulable'], from: true }] },
  ];
  return {
    id,
    risk,
    title: id,
    refused: null,
    diff: [],
    hash: `${id}-hash`,
    plan: { title: id, effect: 'Effect.', writes },
    ...more,
  };
}

export function sighting(finding = {}, subjects = ['Deployment/shop/web']) {
  const whole = {
    key: 'first',
    playbook: 'pending',
    cause: 'cause',
    severity: 'critical',
    since: new Date(NOW - 600_000).toISOString(),
    title: 'Title',
    why: 'Why.',
    stuck: subjects,
    chain: subjects,
    steps: [],
    warnings: [],
    remedies: [],
    ...finding,
  };
  const facets = {
    cluster: 'prod',
    playbook: whole.playbook,
    severity: whole.severity,
    namespaces: ['shop'],
    labels: {},
  };
  return { finding: whole, stuckCount: whole.stuck.length, subjects, facets, links: [] };
}

export const incidentWith = (finding = {}, subjects) =>
  openIncident(sighting(finding, subjects), checkAt(NOW));
