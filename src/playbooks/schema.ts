import { z } from 'zod';
import { duration } from '../text/yaml-file.ts';

/** YAML reads an unquoted `false` as a boolean, which is CEL too. */
export const expression = z.union([z.string(), z.boolean().transform(String)]);

export const template = z.string();

export const identifier = z
  .string()
  .regex(
    /^[a-z][a-z\d-]{0,62}$/,
    'must be lower-case letters, digits and dashes, such as stale-lock.',
  );

/** Most severe first. */
export const SEVERITIES = ['critical', 'warning', 'info'] as const;
export const severity = z.enum(SEVERITIES);
export type Severity = z.output<typeof severity>;

export const step = z.strictObject({
  text: template.describe('What should be true, or what a person should do.'),
  when: expression.optional().describe('The step is shown only when this is true.'),
  check: expression
    .optional()
    .describe('True passes, false fails, null is unknown. Without it, the step is for a person.'),
  evidence: template.optional().describe('Shown beside the result.'),
  command: template
    .optional()
    .describe('Values are quoted for the shell, so put no quotes around them.'),
});
export type StepEntry = z.output<typeof step>;

const symptomEntry = z.strictObject({
  title: template,
  severity,
  for: duration.describe('How long the object may wait before it is an incident.'),
});
export type SymptomEntry = z.output<typeof symptomEntry>;

const causeEntry = z.strictObject({
  why: template,
  end: template.optional().describe('A few words that end the chain on the card.'),
  for: duration.optional().describe('How long this cause is normal.'),
  quiet: z.boolean().default(false).describe('Never an incident; only `why` tells of it.'),
  steps: z.array(step).default([]),
  warnings: z.array(template).default([]),
  handoff: template.optional().describe('Text to paste into a support request.'),
  remedies: z.array(identifier).default([]).describe('Gentlest first.'),
});
export type CauseEntry = z.output<typeof causeEntry>;

/** A playbook whose reasoning is in TypeScript. */
export const builtInPlaybook = z.strictObject({
  id: identifier,
  summary: z.string(),
  cli: z.enum(['kubectl', 'oc']).default('kubectl'),
  symptoms: z.record(identifier, symptomEntry).default({}),
  causes: z.record(identifier, causeEntry),
});
export type BuiltInPlaybook = z.output<typeof builtInPlaybook>;
