import { readdirSync } from 'node:fs';
import { expect, it } from 'vitest';
import { findingsIn, loadCase } from '../support/diagnose.ts';

const names = readdirSync(new URL('../cases', import.meta.url)).filter(
  (name) => !name.includes('.'),
);

it.each(names)('is right about %s, in one incident', (name) => {
  const { objects, expected, now } = loadCase(name);
  const findings = findingsIn(objects, { now });
  expect(findings.map(({ why }) => why)).toHaveLength(expected.family === 'healthy' ? 0 : 1);

  for (const { why, stuck, chain } of findings) {
    expect([...stuck, ...chain].filter((ref) => expected.stuck.includes(ref))).not.toEqual([]);
    expect(why.length).toBeLessThanOrEqual(600);
    const unsaid = expected.mentions.filter(
      (words) => !words.some((word) => why.toLowerCase().includes(word.toLowerCase())),
    );
    expect(unsaid, `not in "${why}"`).toEqual([]);
  }
});

it.each(names)('gives the same verdict on %s in any order', (name) => {
  const { objects, now } = loadCase(name);
  const verdict = (all) =>
    findingsIn(all, { now }).map(({ key, stuck, remedies }) => [
      key,
      stuck.toSorted(),
      remedies.map(({ hash }) => hash),
    ]);
  expect(verdict(objects.toReversed())).toEqual(verdict(objects));
});
