import { describe, expect, it } from 'vitest';
import { parseYamlFile, readYamlFile } from '../../src/text/yaml-file.ts';
import { sitesOfDeclared } from '../../src/playbooks/declared/form.ts';
import { faultInDeclared } from '../../src/playbooks/declared/impossible.ts';
import { declaredPlaybook } from '../../src/playbooks/declared/schema.ts';
import { playbookFilesIn } from '../../src/playbooks/folder.ts';
import { BUILT_IN_FOLDER } from '../../src/playbooks/library.ts';
import { builtInPlaybook } from '../../src/playbooks/schema.ts';
import { hasKey } from '../../src/playbooks/shelf.ts';
import { faultIn, sitesOfBuiltIn } from '../../src/playbooks/sites.ts';
import { ago, findingIn, findingsIn, library } from '../support/diagnose.ts';
import { run, widget } from '../support/playbooks.ts';

describe('the built-in playbooks', () => {
  it('offer only remedies that exist, each under one id', () => {
    const ids = library.remedies.map(({ id }) => id);
    const offered = library.playbooks.flatMap(({ causes }) =>
      Object.values(causes).flatMap(({ remedies }) => remedies),
    );

    expect(offered.length).toBeGreaterThan(0);
    expect(offered.filter((id) => !ids.includes(id))).toEqual([]);
    expect(new Set(ids).size).toBe(ids.length);
  });

  it('have sound expressions', () => {
    const faults = playbookFilesIn(BUILT_IN_FOLDER)
      .map(readYamlFile)
      .flatMap((file) => {
        const declared = hasKey(file, 'detect') && parseYamlFile(file, declaredPlaybook);
        const sites = declared
          ? sitesOfDeclared(declared)
          : sitesOfBuiltIn(parseYamlFile(file, builtInPlaybook));
        return sites.flatMap((site) => {
          const fault = faultIn(site) ?? (declared && faultInDeclared(site, declared.detect));
          return fault ? `${file.locate(site.path)} ${fault}` : [];
        });
      });
    expect(faults).toEqual([]);
  });

  it('do not miss Certificates and HelmReleases in a dump without them', () => {
    expect(run(library, [widget('w')]).blindSpots.join()).not.toMatch(/Certificate|HelmRelease/);
  });
});

const condition = (type, status, reason, message = '', minutes = 90) => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: ago(minutes),
});

describe('a cert-manager Certificate', () => {
  const certificate = (status) =>
    widget('shop-tls', {
      apiVersion: 'cert-manager.io/v1',
      kind: 'Certificate',
      spec: { issuerRef: { kind: 'ClusterIssuer', name: 'acme' } },
      status,
    });

  it('whose renewal failed until it expired is told with the failure', () => {
    const { why, steps } = findingIn([
      certificate({
        notAfter: ago(90),
        lastFailureTime: ago(20),
        conditions: [
          condition('Ready', 'False', 'Expired'),
          condition('Issuing', 'False', 'Failed', 'The order is invalid', 20),
        ],
      }),
    ]);
    expect(why).toBe(
      'ClusterIssuer acme has not issued a valid certificate for shop/shop-tls. The order is invalid',
    );
    expect(steps.map(({ result }) => result)).toEqual([
      'passed',
      'failed',
      'manual',
      'manual',
      'manual',
    ]);
    expect(steps[2].command).toBe('kubectl describe ClusterIssuer.cert-manager.io acme -n shop');
  });

  it('that no controller has seen points to cert-manager itself', () => {
    expect(findingIn([certificate(undefined)]).steps[0]).toMatchObject({ result: 'failed' });
  });

  it.each([
    [
      'is being renewed',
      [condition('Ready', 'True', 'Ready'), condition('Issuing', 'True', 'Renewing')],
    ],
    ['was just changed', [condition('Ready', 'False', 'RequestChanged', '', 2)]],
  ])('that %s is left alone', (_, conditions) => {
    expect(findingsIn([certificate({ conditions })])).toEqual([]);
  });
});

describe('a Flux HelmRelease', () => {
  const release = (conditions, spec = {}) =>
    widget('web', {
      apiVersion: 'helm.toolkit.fluxcd.io/v2',
      kind: 'HelmRelease',
      spec,
      status: { conditions },
    });
  const rolledBack = [
    condition('Stalled', 'True', 'RetriesExceeded', 'Failed to upgrade after 3 attempt(s)'),
    condition('Ready', 'False', 'RollbackSucceeded', 'Helm rollback succeeded'),
    condition(
      'Released',
      'False',
      'UpgradeFailed',
      'Helm upgrade failed: context deadline exceeded',
    ),
  ];

  it('that was rolled back is told with the first error, and can be retried', () => {
    const { why, remedies } = findingIn([release(rolledBack)]);
    expect(why).toBe(
      'Flux has given up on shop/web: Helm upgrade failed: context deadline exceeded',
    );
    expect(remedies[0].plan.writes[0].changes.map(({ to }) => to)).toEqual(
      Array(2).fill(`unstick-${ago(90)}`),
    );
  });

  it('whose chart is missing is offered no retry', () => {
    const finding = findingIn([
      release([condition('Ready', 'False', 'SourceNotReady', 'no chart version')]),
    ]);
    expect(finding).toMatchObject({
      why: 'Flux cannot release shop/web: no chart version',
      remedies: [],
    });
  });

  it.each([
    ['is suspended', release(rolledBack, { suspend: true })],
    ['is on a long first attempt', release([condition('Ready', 'Unknown', 'Progressing')])],
    [
      'waits for another',
      release([
        condition('Ready', 'False', 'DependencyNotReady', "dependency 'shop/db' is not ready"),
      ]),
    ],
    ['is ready', release([condition('Ready', 'True', 'UpgradeSucceeded')])],
  ])('that %s is left alone', (_, object) => {
    expect(findingsIn([object])).toEqual([]);
  });
});
