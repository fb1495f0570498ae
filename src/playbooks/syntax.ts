import type { ASTNode } from '@marcbachmann/cel-js';

export const LOOPS = new Set(['all', 'exists', 'exists_one', 'map', 'filter']);

export function childrenOf(node: ASTNode): ASTNode[] {
  if (node.op === 'value' || node.op === 'id') return [];
  const parts: unknown[] = [node.args].flat(2);
  return parts.filter((part): part is ASTNode => typeof part === 'object');
}

export function nodesOf(node: ASTNode): ASTNode[] {
  return [node, ...childrenOf(node).flatMap(nodesOf)];
}

/** The value of a string literal. */
export function textIn(node: ASTNode | undefined): string | undefined {
  return node?.op === 'value' && typeof node.args === 'string' ? node.args : undefined;
}

interface Edit {
  at: number;
  from: string;
  to: string;
}

/**
 * Mends three things that cel-js lets no one configure. It has no cost limit, so each loop counts
 * its items first. Its `matches` backtracks, so one that takes linear time is called instead. And
 * it refuses `known ? check : null`, which is how a check says that it does not know.
 */
export function rewritten(source: string, tree: ASTNode): string {
  return nodesOf(tree)
    .flatMap((node) => editsFor(node, source))
    .sort((a, b) => b.at - a.at)
    .reduce(
      (text, { at, from, to }) => text.slice(0, at) + to + text.slice(at + from.length),
      source,
    );
}

function editsFor(node: ASTNode, source: string): Edit[] {
  if (node.op === '?:') {
    const nulls = node.args.filter(({ op, args }) => op === 'value' && args === null);
    return nulls.map(({ start }) => ({ at: start, from: 'null', to: 'dyn(null)' }));
  }
  if (node.op !== 'rcall') return [];
  const [name, receiver] = node.args;
  if (name !== 'matches' && !LOOPS.has(name)) return [];
  const between = /^(\/\/.*|[\s).?])*/.exec(source.slice(receiver.end))?.[0] ?? '';
  const to = name === 'matches' ? 'matches_re2' : `counted().${name}`;
  return [{ at: receiver.end + between.length, from: name, to }];
}
