import { z } from 'zod';
import { configFile } from '../../src/config/schema.ts';
import { table } from './markdown.ts';

interface Node {
  description?: string;
  default?: unknown;
  properties?: Record<string, Node>;
  required?: string[];
  items?: Node;
  additionalProperties?: Node | boolean;
}

export function configurationPage(): string[] {
  const schema = z.toJSONSchema(configFile, { io: 'input' }) as Node;
  return [
    '# Settings',
    'Every key of the file that `--config` names. [Configuration](../configuration.md) has an example, and the environment. Durations need a unit, such as `90s`, `15m` or `2h`.',
    table(['Key', 'Default', 'Meaning'], rowsOf(schema, '')),
  ];
}

function rowsOf(node: Node, path: string): string[][] {
  const { properties = {}, required = [], items, additionalProperties: values } = node;
  const own = Object.entries(properties).flatMap(([key, inner]) => {
    const name = path ? `${path}.${key}` : key;
    const isScalar = inner.default !== undefined && typeof inner.default !== 'object';
    const fallback = isScalar ? `\`${JSON.stringify(inner.default)}\`` : '';
    const row = [
      `\`${name}\``,
      required.includes(key) ? 'Required' : fallback,
      inner.description ?? '',
    ];
    return [...(inner.description || !inner.properties ? [row] : []), ...rowsOf(inner, name)];
  });
  return [
    ...own,
    ...(items ? rowsOf(items, `${path}[]`) : []),
    ...(typeof values === 'object' ? rowsOf(values, `${path}.<id>`) : []),
  ];
}
