import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { referencePages } from '../../scripts/generated/reference.ts';
import { jsonSchemas } from '../../scripts/generated/schemas.ts';
import { loadLibrary } from '../../src/playbooks/library.ts';
import { playbookSettings } from '../../src/playbooks/settings.ts';
import { folderWith, STALE_LOCK } from '../support/playbooks.ts';

const read = (path) => readFileSync(path, 'utf8');
const fits = (name, value) =>
  z.fromJSONSchema(JSON.parse(read(`schemas/${name}.schema.json`))).safeParse(value).success;

const pages = await referencePages();

it.each(Object.keys({ ...jsonSchemas(), ...pages }))(
  '%s is as `npm run generate` writes it',
  (path) => {
    expect(read(path)).toBe(pages[path] ?? jsonSchemas()[path]);
  },
);

it('has a JSON Schema that takes playbooks as they are written, and no misspelt one', () => {
  expect(fits('playbook', parse(STALE_LOCK))).toBe(true);
  expect(fits('playbook', parse(read('playbooks/flux-helm-release.yaml')))).toBe(true);
  expect(fits('playbook', { extends: 'blocked-drain', for: '1h' })).toBe(true);
  expect(fits('playbook', parse(STALE_LOCK.replace('steps', 'step')))).toBe(false);
});

it('has a JSON Schema that takes a configuration as it is written', () => {
  const playbooks = { 'blocked-drain': { for: '1h' } };
  expect(fits('config', { approvers: 'U1, S2', mention: ['U1'], every: '15s', playbooks })).toBe(
    true,
  );
  expect(fits('config', { aprovers: 'U1' })).toBe(false);
});

it('writes reference pages that link each remedy and playbook to a heading that is there', () => {
  const links = Object.values(pages).flatMap((text) => [
    ...text.matchAll(/\]\((\w+\.md)#([\w-]+)\)/g),
  ]);

  expect(links.length).toBeGreaterThan(0);
  for (const [, page, heading] of links)
    expect(pages[`docs/reference/${page}`]).toContain(`\n## ${heading}\n`);
});

it('has examples in docs/playbooks.md that load', () => {
  const [own, remedies, config, extension] = [
    ...read('docs/playbooks.md').matchAll(/```yaml\n([^`]+)```/g),
  ].map(([, text]) => text);
  const library = loadLibrary({
    folder: folderWith({ 'a.yaml': own + remedies, 'b.yaml': extension }),
    settings: playbookSettings.parse(parse(config).playbooks),
  });
  expect([...library.faults]).toEqual([]);
  expect(library.remedy('release-lock').risk).toBe('medium');
});
