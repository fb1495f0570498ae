import { z } from 'zod';
import { duration } from '../text/yaml-file.ts';
import { severity, step } from './schema.ts';

/** What a team can change about a playbook without rewriting it. */
export const adjustment = z.strictObject({
  enabled: z
    .boolean()
    .optional()
    .describe('False silences its symptoms, and the incidents whose root cause it holds.'),
  for: duration.optional().describe("Replaces the playbook's waiting times."),
  severity: severity.optional().describe('Replaces the severity of its incidents.'),
  steps: z.array(step).optional().describe("Shown after the playbook's own."),
});
export type Adjustment = z.output<typeof adjustment>;

/** The same, as a file among a team's playbooks. */
export const extension = z.strictObject({
  extends: z.string().describe('The id of the playbook to change.'),
  ...adjustment.shape,
});

/** By playbook id. `loadLibrary` checks the ids, since a folder of playbooks adds to them. */
export const playbookSettings = z.record(z.string(), adjustment);
export type PlaybookSettings = z.output<typeof playbookSettings>;
