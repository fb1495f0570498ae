/** How a playbook in YAML alone maps onto symptoms, causes and expressions. */
import { type Playbook, unadjusted } from '../playbook.ts';
import { COMMON_VARIABLES, type Site, sitesOfSteps, templateAt, testAt, using } from '../sites.ts';
import { outline } from '../summary.ts';
import { leavesOf } from './patch.ts';
import type { DeclaredPlaybook, Detection } from './schema.ts';

const OBJECT_VARIABLES = ['object', 'conditions'];
export const TEXT_VARIABLES = [...OBJECT_VARIABLES, ...COMMON_VARIABLES];
/** An approval is for one exact patch, so the patch must not change with the clock. */
const PATCH_VARIABLES = TEXT_VARIABLES.filter((name) => name !== 'now');

/** The id of its one symptom and its one cause. No built-in entry can have a colon. */
export function entryOf(playbookId: string): string {
  return `detected:${playbookId}`;
}

export function playbookFrom(declared: DeclaredPlaybook): Playbook {
  const { id, title, summary = outline(title), severity, detect, why, steps, warnings } = declared;
  const remedies = declared.remedies.map((remedy) =>
    typeof remedy === 'string' ? remedy : remedy.id,
  );
  return {
    ...unadjusted({
      id,
      summary,
      cli: 'kubectl',
      symptoms: { [entryOf(id)]: { title, severity, for: detect.for } },
      causes: { [entryOf(id)]: { why, quiet: false, steps, warnings, remedies } },
    }),
    detect,
    declaredRemedies: declared.remedies.filter((remedy) => typeof remedy !== 'string'),
  };
}

export function sitesOfDetection(detect: Detection): Site[] {
  const values = (['since', 'groupBy'] as const).flatMap((key) => {
    const source = detect[key];
    return source === undefined ? [] : { path: ['detect', key], source };
  });
  return using(
    [...OBJECT_VARIABLES, 'now'],
    [...testAt(['detect', 'when'], detect.when), ...values],
  );
}

export function sitesOfRemedies(remedies: DeclaredPlaybook['remedies']): Site[] {
  return remedies.flatMap((remedy, at) => {
    if (typeof remedy === 'string') return [];
    const words = (['title', 'effect', 'attest'] as const).flatMap((key) =>
      templateAt(['remedies', at, key], remedy[key]),
    );
    // The old value of each patched field is read too.
    const patch = leavesOf(remedy.patch).flatMap(({ at: inside, reads, texts }) => {
      const path = ['remedies', at, 'patch', ...inside];
      return [{ path, source: reads }, ...texts.flatMap((text) => templateAt(path, text))];
    });
    return [
      ...using(TEXT_VARIABLES, [...testAt(['remedies', at, 'when'], remedy.when), ...words]),
      ...using(PATCH_VARIABLES, patch),
    ];
  });
}

export function sitesOfDeclared(declared: DeclaredPlaybook): Site[] {
  return [
    ...sitesOfDetection(declared.detect),
    ...using([...TEXT_VARIABLES, 'count'], templateAt(['title'], declared.title)),
    ...using(TEXT_VARIABLES, [
      ...templateAt(['why'], declared.why),
      ...sitesOfSteps(['steps'], declared.steps),
      ...declared.warnings.flatMap((text, at) => templateAt(['warnings', at], text)),
    ]),
    ...sitesOfRemedies(declared.remedies),
  ];
}
