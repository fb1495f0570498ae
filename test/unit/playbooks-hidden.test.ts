import { describe, expect, it } from 'vitest';
import { libraryOf, playbook, run, sourceOf, widget } from '../support/playbooks.ts';

describe('what playbooks cannot read', () => {
  const SECRET = 'hunter2';
  const copy = JSON.stringify({ apiVersion: 'v1', data: { a: SECRET } });
  const containers = [{ name: 'app', env: [{ name: 'A', value: SECRET }] }];
  const files = [{ path: '/etc/x', content: SECRET }];

  it.each([
    ['v1', 'Secret', { data: { a: SECRET }, stringData: { a: SECRET } }],
    ['v1', 'Secret', { metadata: { annotations: { 'openshift.io/token-secret.value': SECRET } } }],
    ['v1', 'Pod', { spec: { containers } }],
    [
      'batch/v1',
      'CronJob',
      { spec: { jobTemplate: { spec: { template: { spec: { containers } } } } } },
    ],
    [
      'example.com/v1',
      'Widget',
      { spec: { env: { A: SECRET }, environment: { A: SECRET }, adminPassword: SECRET } },
    ],
    [
      'v1',
      'ConfigMap',
      {
        metadata: {
          annotations: {
            'kubectl.kubernetes.io/last-applied-configuration': SECRET,
            'a.io/copy': copy,
          },
        },
      },
    ],
    [
      'bootstrap.cluster.x-k8s.io/v1beta1',
      'KubeadmConfig',
      { spec: { files, users: [{ name: SECRET }] } },
    ],
    [
      'controlplane.cluster.x-k8s.io/v1beta1',
      'KubeadmControlPlane',
      { spec: { kubeadmConfigSpec: { files } } },
    ],
    [
      'machineconfiguration.openshift.io/v1',
      'MachineConfig',
      { spec: { config: { systemd: SECRET } } },
    ],
    ['karpenter.k8s.aws/v1', 'EC2NodeClass', { spec: { userData: SECRET } }],
    ['helm.toolkit.fluxcd.io/v2', 'HelmRelease', { spec: { values: { a: SECRET } } }],
  ])('is not kept of a %s %s, even when all of it is read', (apiVersion, kind, parts) => {
    const library = libraryOf(playbook({ apiVersion, kind, when: 'dyn(object) != null' }));
    const source = sourceOf(library, [widget('it', { apiVersion, kind, ...parts })]);
    const [{ fields }] = source.read(library.kinds.find((view) => view.kind === kind)).table.list();

    expect(fields.metadata.name).toBe('it');
    expect(JSON.stringify(fields)).not.toContain(SECRET);
  });

  it('is refused by name where a playbook asks for it', () => {
    const { faults } = libraryOf(
      playbook({ apiVersion: 'v1', kind: 'Secret', when: true }, { why: '{{ object.data.key }}' }),
      playbook(
        { when: "object.spec.containers.exists(c, c.env[0].value == 'x')" },
        { id: 'other' },
      ),
    );
    expect(faults.get('mine')).toMatch(/why uses object.data, which can hold secrets/);
    expect(faults.get('other')).toMatch(/object.spec.containers.env,/);
  });

  it('does not include a label called env', () => {
    const library = libraryOf(playbook({ when: "object.metadata.labels.env == 'prod'" }));
    expect(run(library, [widget('w', { metadata: { labels: { env: 'prod' } } })]).stuck).toEqual([
      'w',
    ]);
  });
});
