import { z } from 'zod';
import { RISKS } from '../../remedies/remedy.ts';
import { duration } from '../../text/yaml-file.ts';
import { MINUTE } from '../../text/duration.ts';
import { expression, identifier, severity, step, template } from '../schema.ts';
import { leavesOf } from './patch.ts';

const DEFAULT_WAIT_MS = 10 * MINUTE;

const detection = z.strictObject({
  apiVersion: z
    .string()
    .regex(/^([a-z\d.-]+\/)?v\d[a-z\d]*$/, 'must be as in a manifest, such as v1 or apps/v1.'),
  kind: z
    .string()
    .regex(/^[A-Z][A-Za-z\d]*$/, 'must be as in a manifest, such as ConfigMap or Certificate.'),
  when: expression.describe('CEL over `object`, `conditions` and `now`: true while it is waiting.'),
  for: duration
    .default(DEFAULT_WAIT_MS)
    .describe('How long it may wait before that is an incident. Default 10m.'),
  since: expression
    .optional()
    .describe('CEL: when the wait began. Default: when the fields that `when` reads last changed.'),
  groupBy: expression
    .optional()
    .describe('CEL: objects with equal values are one incident. Default: their workload.'),
});
export type Detection = z.output<typeof detection>;

const marks = z
  .record(
    z.string().refine((key) => !key.startsWith('unstick.io/'), "is Unstick's own. Remove it."),
    z.string().nullable(),
  )
  .optional();

const notPatched = z.never('cannot be patched. Remove it.').optional();

/** YAML reads a bare `{{ a }}` as a map whose key is a map, and js-yaml names that key so. */
const UNQUOTED = '[object Object]';

const patch = z
  .object({
    apiVersion: notPatched,
    kind: notPatched,
    status: notPatched,
    metadata: z.strictObject({ labels: marks, annotations: marks }).optional(),
  })
  .catchall(z.unknown())
  .superRefine((fields, context) => {
    const leaves = leavesOf(fields);
    if (leaves.length === 0) context.addIssue('sets no field. Add one.');
    for (const { at, value } of leaves) {
      const isUnquoted = at.at(-1) === UNQUOTED || JSON.stringify(value).includes(UNQUOTED);
      if (!isUnquoted) continue;
      const path = at.filter((key) => key !== UNQUOTED);
      context.addIssue({ code: 'custom', path, message: 'has a bare {{ }}. Put it in quotes.' });
    }
  });

const declaredRemedy = z
  .strictObject({
    id: identifier,
    title: template.describe('The change, as an order: "Release the lock".'),
    risk: z.enum(RISKS).describe('Decides how it is approved.'),
    effect: template.describe('What will be true afterwards, and what it costs.'),
    when: expression.optional().describe('CEL: it is offered only when this is true.'),
    patch: patch.describe('The fields to set on the object. Null removes one.'),
    temporary: duration.optional().describe('The patch is taken back after this long.'),
    irreversible: z
      .boolean()
      .optional()
      .describe(
        'Putting the old values back would not undo what it causes, so Undo is not offered.',
      ),
    attest: template.optional().describe('For high risk: what each approver must confirm.'),
  })
  .refine(({ risk, attest }) => risk !== 'high' || attest, {
    path: ['attest'],
    error: 'is missing. A high-risk remedy must say what each approver confirms.',
  })
  .refine(({ temporary, irreversible }) => temporary === undefined || !irreversible, {
    path: ['temporary'],
    error: 'cannot go with irreversible. Remove one.',
  })
  .refine(({ temporary }) => temporary !== 0, {
    path: ['temporary'],
    error: 'must be longer than 0, such as 1h.',
  });
export type DeclaredRemedy = z.output<typeof declaredRemedy>;

/** A playbook that is written in YAML alone. */
export const declaredPlaybook = z.strictObject({
  id: identifier,
  title: template.describe('The headline of the card.'),
  summary: z.string().optional().describe('One line for lists of playbooks. Default: the title.'),
  severity: severity.default('warning'),
  detect: detection,
  why: template.describe('The cause, in a sentence or two.'),
  steps: z.array(step).default([]),
  warnings: z.array(template).default([]).describe('What not to do.'),
  remedies: z
    .array(z.union([identifier, declaredRemedy]))
    .default([])
    .describe('Ids of built-in remedies, or patches. Gentlest first.'),
});
export type DeclaredPlaybook = z.output<typeof declaredPlaybook>;
