import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { beforeAll, describe, expect, it } from 'vitest';
import { trustedFiles, unpack } from '../../src/cluster/objects/certificates.ts';
import { BootstrapConfigs, ControlPlanes } from '../../src/cluster/objects/cluster-api.ts';
import { DAY } from '../../src/text/duration.ts';
import { findingIn, offerIn, snapshotOf } from '../support/diagnose.ts';
import {
  base64,
  blueprintAt,
  CA_PATH,
  caFiles,
  certificates,
  clusterWithCa,
  SECRET_FILE,
  whole,
} from '../support/machines.ts';

describe('registry CAs', () => {
  // The certificates are made today, so the incident is set two months on.
  const now = Date.now() + 60 * DAY;
  const later = blueprintAt(now);
  let ca;
  beforeAll(async () => {
    ca = await certificates({
      old: { days: 45 },
      fresh: { days: 900 },
      other: { days: 900 },
      leaf: { days: 900, isCa: false },
    });
  });
  const find = (objects, input) =>
    findingIn(objects, { now, past: { inputs: { 'replace-registry-ca': input }, runs: {} } });
  const offer = (objects, input) => offerIn(find(objects, input), 'replace-registry-ca');

  it('are blamed when expired, and the Machine is not replaced until the templates are mended', () => {
    const finding = find(clusterWithCa(later, ca.old.pem));
    expect(finding.why).toMatch(/registry.example.com.crt \(CN=old\) expired on/);
    expect(offerIn(finding, 'replace-machine').refused).toMatch(/same CA/);
    const mended = find(clusterWithCa(later, ca.fresh.pem, { workerPem: ca.old.pem }));
    expect(offerIn(mended, 'replace-machine').refused).toBeNull();
  });

  it('are blamed when they differ', () => {
    const { why } = find(clusterWithCa(later, ca.fresh.pem, { workerPem: ca.other.pem }));
    expect(why).toMatch(/CN=other.* differs from that of Machine cp-1/);
  });

  it('are not blamed when a Machine has joined since the expiry', () => {
    const recent = whole(later.machine('w-2', { minutesOld: 600, files: caFiles(ca.old.pem) }));
    expect(find([clusterWithCa(later, ca.old.pem), recent]).cause).toBe('node-never-joined');
  });

  it('are replaced in the control plane and the templates, and no file is kept', () => {
    const objects = clusterWithCa(later, ca.old.pem);
    const found = offer(objects, `  ${ca.fresh.pem.replaceAll('\n', ' ')}`);
    expect(found.plan.writes.map(({ target }) => target.kind)).toEqual([
      'KubeadmControlPlane',
      'KubeadmConfigTemplate',
    ]);
    expect(found.diff.find((line) => line.startsWith('+'))).toMatch(
      /^\+ CN=fresh, expires \d{4}-.*SHA-256 ([\dA-F]{2}:){31}/,
    );
    expect(found.plan.effect).toMatch(/will roll/);

    const snapshot = snapshotOf(objects);
    const kept = JSON.stringify([
      found,
      snapshot.list(ControlPlanes),
      snapshot.list(BootstrapConfigs),
    ]);
    for (const text of [
      SECRET_FILE.content,
      SECRET_FILE.path,
      base64(ca.old.pem),
      ca.old.pem.split('\n')[1],
    ]) {
      expect(kept).not.toContain(text);
    }
  });

  it('are replaced in the topology variable under a ClusterClass', () => {
    const value = { additionalTrustedCAs: [{ name: 'imageRepository', data: base64(ca.old.pem) }] };
    const spec = { topology: { variables: [{ name: 'trust', value }] } };
    const { diff, plan: made } = offer(clusterWithCa(later, ca.old.pem, { spec }), ca.fresh.pem);
    expect(diff[0]).toBe('Cluster/fleet/alpha: trust (imageRepository)');
    expect(made.writes).toHaveLength(1);
  });

  it('are not replaced by anything but one valid, new CA', () => {
    const expired = clusterWithCa(later, ca.old.pem);
    for (const [input, reason] of [
      [undefined, /needs the new CA/],
      ['hello', /exactly one/],
      [ca.fresh.pem + ca.other.pem, /exactly one/],
      [ca.fresh.pem + ca.fresh.key, /private key/],
      [ca.fresh.pem.replace(/\n.{20}/, '\n'), /cannot be read/],
      [ca.leaf.pem, /not a CA/],
      [ca.old.pem, /has expired/],
    ]) {
      expect(offer(expired, input)).toMatchObject({
        refused: expect.stringMatching(reason),
        input: { value: '' },
      });
    }
    expect(offer(clusterWithCa(later, ca.fresh.pem), ca.fresh.pem).refused).toMatch(
      /already there/,
    );
  });

  it.each([
    [/degraded \(1 of 3 up\)/, (objects) => (objects[1].spec.replicas = 3)],
    [
      /etcd is not healthy/,
      (objects) =>
        (objects[1].status.conditions = [later.condition('EtcdClusterHealthy', 'Unknown')]),
    ],
    [
      /Flux Kustomization fleet/,
      (objects) => (objects[1].metadata.labels['kustomize.toolkit.fluxcd.io/name'] = 'fleet'),
    ],
    [/would be missed/, (objects) => objects.splice(4, 1)],
  ])('are not replaced: %s', (reason, spoil) => {
    const objects = clusterWithCa(later, ca.old.pem);
    spoil(objects);
    expect(offer(objects, ca.fresh.pem).refused).toMatch(reason);
  });

  it('are read and stored again in each encoding, and any other content is dropped', () => {
    for (const content of [ca.old.pem, base64(ca.old.pem), base64(gzipSync(ca.old.pem))]) {
      expect(trustedFiles.parse([{ path: CA_PATH, content }])[0].certificates[0].subject).toBe(
        'CN=old',
      );
      const stored = unpack(content).pack(ca.fresh.pem);
      expect([unpack(stored).pem, stored.slice(0, 4)]).toEqual([ca.fresh.pem, content.slice(0, 4)]);
    }
    const content = fc.tuple(
      fc.constantFrom('', 'H4sI', '-----BEGIN CERTIFICATE-----'),
      fc.string(),
    );
    fc.assert(
      fc.property(
        content,
        (parts) => trustedFiles.parse([{ path: CA_PATH, content: parts.join('') }]).length === 0,
      ),
      { seed: 5 },
    );
  });
});
