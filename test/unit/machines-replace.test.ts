import { describe, expect, it } from 'vitest';
import { findingIn, findingsOn, offerIn } from '../support/diagnose.ts';
import { unableToRead } from '../support/hazards.ts';
import { around, booted, managed, plan, whole } from '../support/machines.ts';

describe('replace-machine', () => {
  const offer = (objects, past = {}) =>
    offerIn(
      findingIn([around, objects], { past: { inputs: {}, runs: {}, ...past } }),
      'replace-machine',
    );
  const told = { inputs: { 'replace-machine': 'opened port 6443' } };

  it('waits for a sign that the cause is gone: a later Machine, or a person', () => {
    expect(offer(managed(booted()))).toMatchObject({
      refused: expect.stringMatching(/Nothing shows/),
      input: { value: '' },
    });
    expect(offer(managed(booted()), told).diff).toEqual(['delete Machine/fleet/w-1']);
    expect(
      offer([managed(booted()), whole(plan.machine('w-2', { minutesOld: 10 }))]).plan.effect,
    ).toMatch(/w-2 was made later/);
  });

  it('keeps a VM that may have joined a cluster that cannot be read', () => {
    const snapshot = unableToRead('Node', [around, managed(booted())]);
    const [finding] = findingsOn(snapshot, { past: { runs: {}, ...told } });

    expect(offerIn(finding, 'replace-machine').refused).toMatch(/whether this VM has joined/);
  });

  it('stops after two tries, and never takes an unowned or control-plane Machine', () => {
    expect(offer(managed(booted()), { ...told, runs: { 'replace-machine': 2 } }).refused).toMatch(
      /2 replacements/,
    );
    expect(offer(managed(booted({ controlPlane: true })), told)).toBeUndefined();
    const { machine } = booted();
    delete machine.metadata.ownerReferences;
    expect(offer(machine, told).refused).toMatch(/No MachineSet/);
  });
});
