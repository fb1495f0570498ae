/** Writes the files that are derived from the code. Tests fail while one is stale. */
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { chartRules } from './generated/chart.ts';
import { referencePages } from './generated/reference.ts';
import { jsonSchemas } from './generated/schemas.ts';

for (const [path, text] of Object.entries({
  ...jsonSchemas(),
  ...chartRules(),
  ...(await referencePages()),
})) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
