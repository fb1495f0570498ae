import { z } from 'zod';
import { configFile } from '../../src/config/schema.ts';
import { declaredPlaybook } from '../../src/playbooks/declared/schema.ts';
import { extension } from '../../src/playbooks/settings.ts';

/** By path. */
export function jsonSchemas(): Record<string, string> {
  return {
    'schemas/config.schema.json': jsonSchemaOf('Unstick configuration', configFile),
    'schemas/playbook.schema.json': jsonSchemaOf(
      'Unstick playbook',
      z.union([declaredPlaybook, extension]),
    ),
  };
}

function jsonSchemaOf(title: string, schema: z.ZodType): string {
  // Draft 7 is the one that every editor's YAML support knows.
  const json = z.toJSONSchema(schema, { io: 'input', target: 'draft-7', override: allowText });
  return `${JSON.stringify({ title, ...json }, null, 2)}\n`;
}

/** A list that is read through a transform may also be written as one line of text. */
function allowText({
  zodSchema,
  jsonSchema,
}: {
  zodSchema: unknown;
  jsonSchema: { type?: unknown };
}): void {
  const isSplit = zodSchema instanceof z.ZodPipe && zodSchema.in instanceof z.ZodTransform;
  if (isSplit && jsonSchema.type === 'array') jsonSchema.type = ['array', 'string'];
}
