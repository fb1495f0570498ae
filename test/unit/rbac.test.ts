import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parse, parseAllDocuments } from 'yaml';
import { chartRules } from '../../scripts/generated/chart.ts';
import { loadLibrary } from '../../src/playbooks/library.ts';
import { readRights } from '../../src/rbac/rights.ts';
import { rulesFor } from '../../src/rbac/rule.ts';
import { unstick } from '../support/command.ts';
import { folderWith, playbook } from '../support/playbooks.ts';
import { rightsIn } from '../support/roles.ts';

async function printed(...args) {
  const { stdout, stderr } = await unstick(['rbac', ...args]);
  const roles = parseAllDocuments(stdout).map((document) => document.toJS());
  return { roles, rights: roles.flatMap(rightsIn), stderr };
}

it.each(Object.entries(chartRules()))('%s is as `npm run generate` writes it', (path, text) => {
  expect(readFileSync(path, 'utf8')).toBe(text);
});

it('gives the chart the version of the package', () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(parse(readFileSync('deploy/helm/unstick/Chart.yaml', 'utf8')).appVersion).toBe(version);
});

it('only reads by default, and neither Secrets nor ConfigMaps at large', async () => {
  const { rights } = await printed();
  expect(rights).toContain('watch pods.');
  expect(rights.filter((right) => !/^(get|list|watch) /.test(right))).toEqual([]);
  expect(
    rights.filter((right) => /secrets|exec|proxy|configmaps\.$| \*\.\*?$/.test(right)),
  ).toEqual([]);
});

it("covers a team's playbooks and their remedies, but not on Secrets", async () => {
  const remedy = (id) => [
    {
      id,
      title: 'Mend',
      risk: 'low',
      effect: 'Done.',
      patch: { metadata: { labels: { a: 'b' } } },
    },
  ];
  const folder = folderWith({
    'a.yaml': playbook({ kind: 'Policy', when: 'true' }, { remedies: remedy('mend') }),
    'b.yaml': playbook(
      { apiVersion: 'v1', kind: 'Secret', when: 'true' },
      { id: 'other', remedies: remedy('mark') },
    ),
  });
  const { rights, stderr } = await printed('--playbooks', folder, '--remedies');
  expect(rights).toEqual(
    expect.arrayContaining(['watch policies.example.com', 'patch policies.example.com']),
  );
  expect(rights.join()).not.toMatch(/secrets|exec/);
  expect(stderr).toMatch(/blind without --also-read secrets/);
});

it('leaves out disabled remedies, and gives exec in one namespace when asked', async () => {
  const config = `${folderWith({ 'c.yaml': { remedies: { disabled: ['remove-api-service'] } } })}/c.yaml`;
  const { roles, rights } = await printed('--config', config, '--remedies', '--exec', '--no-logs');
  expect(rights).toContain('patch nodes.');
  expect(rights.join()).not.toMatch(/delete apiservices|pods\/log/);
  expect(roles.filter((role) => rightsIn(role).includes('create pods/exec.'))).toMatchObject([
    { kind: 'Role', metadata: { namespace: 'kube-system' } },
  ]);
});

it('warns when told to read everything, and refuses what is no resource', async () => {
  expect((await printed('--also-read', '*.*')).stderr).toMatch(/every Secret/);
  expect(await unstick(['rbac', '--also-read', '*'])).toMatchObject({ code: 2, stdout: '' });
  expect((await printed('--exec')).stderr).toMatch(/Add --remedies/);
});

it('has a right to each kind that the code looks up by name', () => {
  const rights = readRights(loadLibrary());
  const named = readdirSync('src', { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .flatMap((file) => [
      ...readFileSync(`src/${file}`, 'utf8').matchAll(/(?:kindFor|otherKind)\('(.*?)', '(\w+)'\)/g),
    ]);
  const isCovered = ([, group, kind]) =>
    rights.some(
      ({ group: own, resource }) =>
        own === group && (resource === '*' || resource.startsWith(kind.toLowerCase().slice(0, -1))),
    );
  expect(named.length).toBeGreaterThan(0);
  expect(named.filter((call) => !isCovered(call)).map(([call]) => call)).toEqual([]);
});

it('merges rights into rules without adding or losing one', () => {
  const right = fc.record({
    group: fc.constantFrom('', 'apps'),
    resource: fc.constantFrom('a', 'b', 'b/log'),
    name: fc.constantFrom(undefined, 'one', 'two'),
    verbs: fc.subarray(['get', 'list', 'patch'], { minLength: 1 }),
  });
  const keeps = (rights) => {
    const apart = rights.flatMap((one) => rulesFor([one]));
    expect(rightsIn({ rules: rulesFor(rights) })).toEqual(rightsIn({ rules: apart }));
  };
  fc.assert(fc.property(fc.array(right), keeps), { seed: 1 });
});
