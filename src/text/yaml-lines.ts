import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';

export type Path = readonly PropertyKey[];

/** The line of a value in one document of `text`, or of the nearest thing around it that is there. */
export function lineOf(text: string, documentAt: number, path: Path): number {
  // This parser keeps positions but is slow to load and to run, so it waits for a fault.
  const yaml = createRequire(import.meta.url)('yaml') as typeof Yaml;
  const lineCounter = new yaml.LineCounter();
  const document = yaml.parseAllDocuments(text.replace(/\r\n?/g, '\n'), { lineCounter })[
    documentAt
  ];

  let node: unknown = document?.contents;
  let offset = document?.contents?.range[0] ?? 0;
  for (const segment of path) {
    const pair = yaml.isMap(node)
      ? node.items.find(({ key }) => yaml.isScalar(key) && String(key.value) === segment)
      : undefined;
    node = yaml.isSeq(node) ? node.items[Number(segment)] : pair?.value;
    const start = pair?.key ?? node;
    if (yaml.isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return lineCounter.linePos(offset).line;
}
