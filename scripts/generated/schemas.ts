import { z } from 'zod';
import { declaredPlaybook } from '../../src/playbooks/declared/schema.ts';
import { extension } from '../../src/playbooks/settings.ts';

/** By path. */
export function jsonSchemas(): Record<string, string> {
  return {
    'schemas/playbook.schema.json': jsonSchemaOf(
      'Unstick playbook',
      z.union([declaredPlaybook, extension]),
    ),
  };
}

function jsonSchemaOf(title: string, schema: z.ZodType): string {
  // Draft 7 is the one that every editor's YAML support knows.
  const json = z.toJSONSchema(schema, { io: 'input', target: 'draft-7' });
  return `${JSON.stringify({ title, ...json }, null, 2)}\n`;
}
