import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadLibrary } from '../../src/playbooks/library.ts';
import { playbookSettings } from '../../src/playbooks/settings.ts';
import { summaryById } from '../../src/playbooks/summary.ts';
import { loadCase } from '../support/diagnose.ts';
import { folderWith, libraryOf, lock, playbook, run, STALE_LOCK } from '../support/playbooks.ts';

const ownIds = (folder) =>
  loadLibrary({ folder }).playbooks.flatMap(({ id, file }) => (file ? id : []));
const named = (id) => STALE_LOCK.replace('stale-lock', id);

describe('a folder of playbooks', () => {
  it('may be a mounted ConfigMap', () => {
    const folder = folderWith({ '..2027_01_02/lock.yaml': STALE_LOCK });
    symlinkSync('..2027_01_02', join(folder, '..data'));
    symlinkSync('..data/lock.yaml', join(folder, 'lock.yaml'));
    expect(ownIds(folder)).toEqual(['stale-lock']);
  });

  it('may have .yml, subfolders, several documents in a file, and other files', () => {
    const folder = folderWith({
      'a.yml': `---\n${named('a')}---\n${named('b')}---\n`,
      'team/C.YAML': named('c'),
      'empty.yaml': '# Nothing yet\n',
      'README.md': '# Ours',
      'kustomization.yaml': 'resources: []',
      '.#a.yml': '{',
    });
    symlinkSync('..', join(folder, 'team/loop'));
    expect(ownIds(folder)).toEqual(['a', 'b', 'c']);
  });

  it.each([
    ['CRLF and a byte order mark', Buffer.from(`\uFEFF${STALE_LOCK.replaceAll('\n', '\r\n')}`)],
    ['UTF-16', Buffer.from(`\uFEFF${STALE_LOCK}`, 'utf16le')],
  ])('may be saved with %s', (_, bytes) => {
    expect(run(libraryOf(bytes), [lock('a')]).findings[0].why).toBe('Lock a was never released.');
  });

  it('must exist', () => {
    expect(() => loadLibrary({ folder: join(folderWith({}), 'nope') })).toThrow(
      /Cannot read the playbooks in .*nope/,
    );
  });

  it.each([
    ['  for: 30m', '  for: 30', /0\.yaml:7: detect.for must be a duration with its unit/],
    ['steps:', 'step:', /0\.yaml:9: step is not a known setting. Did you mean steps\?/],
    ['  kind: ConfigMap\n', '', /0\.yaml:3: detect.kind is missing/],
    ['ConfigMap', 'configmaps', /0\.yaml:5: detect.kind must be as in a manifest/],
    ['why: Lock {{', 'why: {{', /0\.yaml:8: this is not valid YAML.*put it in quotes/],
    ['- text: Ask', '- Ask', /0\.yaml:10: steps\[0\] must be .* Its keys are: text, when/],
    ['  kind:', '\tkind:', /0\.yaml:5: .*Indent with plain spaces/],
    [
      'stale-lock',
      'unexplained',
      /0\.yaml:1: id is that of a built-in playbook.*extends: unexplained/,
    ],
  ])('names the file, line and fix when %j is %j', (right, wrong, message) => {
    expect(() => libraryOf(STALE_LOCK.replace(right, wrong))).toThrow(message);
  });

  it.each([
    ['{{ object.', '{{ objcet.', /:8: why uses objcet.*Did you mean object\?/],
    ['{{ object.', '{{ ', /Did you mean object.metadata\?/],
    ['name }}', 'name', /:8: why has a \{\{ that is not closed/],
    ['?labels', '?lables', /:6: detect.when uses metadata.lables.*Did you mean labels\?/],
    ["'held'", '‘held’', /:6: .*Use straight quotes/],
    [" == 'held'", ".matches('(?=a)')", /:6: detect.when has faulty CEL/],
    [" == 'held'", '.size()', /:6: detect.when must be true or false/],
  ])('switches off a playbook in which %j is %j', (right, wrong, fault) => {
    const library = libraryOf(STALE_LOCK.replace(right, wrong), {
      extends: 'stale-lock',
      enabled: true,
    });
    expect(summaryById(library, 'stale-lock')).toMatchObject({
      enabled: false,
      fault: expect.stringMatching(fault),
    });
  });

  it.each([
    ['conditions.Ready.status == false', /never has. Use 'True', 'False'/],
    ["'false' != conditions['Ready'].status", /never has/],
    ['object.metadata.labels.held == true', /not text. Put it in quotes/],
    ["object.metadata.labels.app.io == 'a'", /Write a key with dots/],
    ["object.metadata.labels.my-app == 'a'", /dash or a slash in brackets/],
    ["now - timestamp(object.spec.at) > duration('1d')", /largest unit is h/],
    ["timestamp('2027-01-02') < now", /faulty CEL/],
    ['timestamp(object.spec.at) < now - 1h', /Write a duration as/],
    ['len(object.spec.items) > 0', /Use size/],
  ])('switches off a playbook that could never find %s', (when, fault) => {
    expect(libraryOf(playbook({ when })).faults.get('mine')).toMatch(fault);
  });

  it.each([
    "conditions.Ready.status != 'True'",
    "object.metadata.labels['app.io/a-b'] == 'true'",
    'object.metadata.annotations.a != null && object.spec.status == true',
    "timestamp('2027-01-02T03:04:05Z') + duration('1h30m') < now",
  ])('finds no fault in %s', (when) => {
    expect([...libraryOf(playbook({ when })).faults]).toEqual([]);
  });

  it('names every faulty file at once, and the line in a later document', () => {
    expect(() => libraryOf('a: [', `${STALE_LOCK}---\n${STALE_LOCK}`)).toThrow(
      /0\.yaml:\d.*\n.*1\.yaml:12: id is also used in .*1\.yaml/,
    );
  });

  it('refuses a file that is blank or too large', () => {
    expect(() => libraryOf('')).toThrow(/0\.yaml is empty/);
    expect(() => libraryOf('#'.repeat(2 ** 20 + 1))).toThrow(/larger than 1 MiB/);
  });
});

describe('changing a built-in playbook', () => {
  const upgrade = loadCase('recorded-openshift-upgrade-label');
  const findingsWith = (settings, { objects, now } = upgrade) =>
    run(loadLibrary({ settings: playbookSettings.parse(settings) }), objects, now).findings;

  it('switches it off', () => {
    expect(findingsWith({})).toHaveLength(1);
    expect(findingsWith({ 'openshift-upgrade': { enabled: false } })).toEqual([]);
  });

  it("applies the settings of the root's playbook to another playbook's symptom", () => {
    const drain = loadCase('recorded-drain-two-pdbs');
    expect(findingsWith({}, drain)).toMatchObject([
      { playbook: 'disruption-budget', severity: 'critical' },
    ]);

    expect(findingsWith({ 'disruption-budget': { enabled: false } }, drain)).toEqual([]);
    expect(findingsWith({ 'blocked-drain': { enabled: false } }, drain)).toEqual([]);
    expect(findingsWith({ 'disruption-budget': { for: '300d' } }, drain)).toEqual([]);
    const both = {
      'disruption-budget': { severity: 'info' },
      'blocked-drain': { severity: 'warning' },
    };
    expect(findingsWith(both, drain)).toMatchObject([{ severity: 'info' }]);
  });

  it('changes its waiting time and severity', () => {
    expect(findingsWith({ 'openshift-upgrade': { for: '300d' } })).toEqual([]);
    expect(findingsWith({ 'openshift-upgrade': { severity: 'info' } })).toMatchObject([
      { severity: 'info' },
    ]);
  });

  it('adds steps once, after its own, from a file and then from the configuration', () => {
    const folder = folderWith({
      'a.yaml': { extends: 'openshift-upgrade', steps: [{ text: 'Tell {{ ns }}' }] },
    });
    const settings = playbookSettings.parse({
      'openshift-upgrade': { steps: [{ text: 'Open a case' }] },
    });
    const [{ steps }] = run(
      loadLibrary({ folder, settings }),
      upgrade.objects,
      upgrade.now,
    ).findings;

    expect(steps.slice(findingsWith({})[0].steps.length).map(({ text }) => text)).toEqual([
      'Tell openshift-machine-config-operator',
      'Open a case',
    ]);
  });

  it('keeps the playbook when an added step is faulty, and says so', () => {
    const library = libraryOf({ extends: 'openshift-upgrade', steps: [{ text: '{{ nope }}' }] });
    const { findings, faults } = run(library, upgrade.objects, upgrade.now);
    expect(findings).toHaveLength(1);
    expect(faults).toEqual([
      expect.stringMatching(/left out.*0\.yaml:3: steps\[0\].text uses nope/),
    ]);
  });

  it('lets added steps read the object of a playbook in YAML', () => {
    const library = libraryOf(
      { extends: 'stale-lock', steps: [{ text: 'Ask {{ object.data.owner }}' }] },
      STALE_LOCK,
    );
    expect(
      run(library, [lock('a', {}, { data: { owner: 'billing' } })]).findings[0].steps[1].text,
    ).toBe('Ask billing');
  });

  it('reads nothing for one that is off', () => {
    const { kinds } = loadLibrary({ settings: { 'flux-helm-release': { enabled: false } } });
    expect(kinds.map(({ kind }) => kind)).not.toContain('HelmRelease');
  });

  it('suggests the id that was meant', () => {
    expect(() => findingsWith({ 'openshift-upgrad': {} })).toThrow(
      /names no playbook. Did you mean openshift-upgrade\?/,
    );
    expect(() => libraryOf({ extends: 'openshift_upgrade' })).toThrow(
      /0\.yaml:1: extends .*Did you mean/,
    );
  });
});
