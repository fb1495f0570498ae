import { fileURLToPath } from 'node:url';
import { describe, expect, it, vi } from 'vitest';
import { clustersIn } from '../../src/assessment/clusters.ts';
import { clusters } from '../../src/cli/clusters.ts';
import { library, snapshotOf } from '../support/diagnose.ts';
import { blueprintAt, managed, whole } from '../support/machines.ts';

const plan = blueprintAt();
const around = [plan.cluster(), whole(plan.machine('w-ok', { address: '192.0.2.20' }))];
const booted = (options = {}, name = 'w-1') => plan.machine(name, { state: 'booted', ...options });

describe('the list of clusters', () => {
  const list = (...objects) => clustersIn(snapshotOf(objects), library).clusters[0];

  it('shows what tanzu does, and the Machines that hold a cluster up', () => {
    expect(list(around, plan.controlPlane(), plan.workers(1))).toMatchObject({
      status: 'running',
      version: 'v1.28.4',
      machines: [],
    });
    expect(list(around, plan.controlPlane({ ready: 0 })).status).toBe('creating');
    expect(
      list(
        around,
        plan.controlPlane({ ready: 2 }),
        plan.workers(1),
        managed(booted({ controlPlane: true })),
      ),
    ).toMatchObject({
      status: 'updating',
      controlPlane: { ready: 2, desired: 3 },
      workers: { ready: 1, desired: 1 },
      machines: [
        { name: 'w-1', phase: 'Provisioned', why: expect.stringMatching(/no Node has registered/) },
      ],
    });
  });

  it('is printed by unstick clusters', async () => {
    const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
    const dump = fileURLToPath(
      new URL('../cases/reported-machine-etcd-member/cluster.yaml', import.meta.url),
    );
    await clusters([dump], { output: 'text', now: Date.parse('2026-06-01T12:00:00Z') });
    expect(printed.mock.calls[0][0]).toMatch(
      /elm +fleet +updating +2\/3 +1\/1 +v1.27.5[^]*elm-cp-bqb77 · Provisioned · 6 h\n.*stale member/,
    );
    printed.mockRestore();
  });

  it('counts another kind of control plane by its Machines', () => {
    const machines = [
      whole(plan.machine('cp-1', { controlPlane: true })),
      managed(booted({ controlPlane: true })),
    ];
    expect(list(around, machines).controlPlane).toEqual({ ready: 1, desired: 2 });
  });
});
