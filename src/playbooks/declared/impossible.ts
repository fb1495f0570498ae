/**
 * An absent field is no fault at run time, and values of different types are just unequal. So an
 * expression that no object can ever satisfy would stay silent, and is caught here.
 */
import type { ASTNode } from '@marcbachmann/cel-js';
import { didYouMean, suggest } from '../../text/suggest.ts';
import { syntaxOf } from '../expression.ts';
import { reachOf, type Site } from '../sites.ts';
import { nodesOf, textIn } from '../syntax.ts';
import { hiddenPart } from './hidden.ts';
import type { Detection } from './schema.ts';

const METADATA_FIELDS =
  'name generateName namespace uid resourceVersion generation creationTimestamp deletionTimestamp deletionGracePeriodSeconds labels annotations ownerReferences finalizers'.split(
    ' ',
  );

export function faultInDeclared(site: Site, detect: Detection): string | undefined {
  const paths = reachOf([site]).field('object').paths();
  return [
    ...paths.map((path) => faultInPath(path, detect)),
    ...nodesOf(syntaxOf(site.source)).map(faultInComparison),
  ].find(Boolean);
}

function faultInPath(path: string[], detect: Detection): string | undefined {
  const hidden = hiddenPart(detect, path);
  if (hidden) {
    return `uses object.${hidden.join('.')}, which can hold secrets and is kept from playbooks. Use another field.`;
  }
  const [top = '', field, key, beyond] = path;
  if (top !== 'metadata') {
    const isSlip = top.length > 6 && suggest(top, ['metadata']);
    return isSlip ? `uses object.${top}. Did you mean metadata?` : undefined;
  }
  if (field !== undefined && !METADATA_FIELDS.includes(field)) {
    return `uses metadata.${field}, which no object has.${didYouMean(field, METADATA_FIELDS)}`;
  }
  if ((field === 'labels' || field === 'annotations') && beyond !== undefined) {
    return `reads a field of ${field}.${key}, which is text. Write a key with dots as ${field}['example.com/key'].`;
  }
  return undefined;
}

function faultInComparison(node: ASTNode): string | undefined {
  if (node.op !== '==' && node.op !== '!=') return undefined;
  const [read, literal] = node.args[0].op === 'value' ? node.args.toReversed() : node.args;
  if (!read || literal?.op !== 'value' || literal.args === null) return undefined;
  const [first, second, third, ...rest] = namesIn(read);
  const value = literal.args;

  if (first === 'conditions' && third === 'status' && rest.length === 0) {
    const isLowerCase = ['true', 'false', 'unknown'].includes(textIn(literal) ?? '');
    if (typeof value === 'string' && !isLowerCase) return undefined;
    return "compares a condition's status with a value that it never has. Use 'True', 'False' or 'Unknown', in quotes.";
  }
  const isMark = second === 'metadata' && (third === 'labels' || third === 'annotations');
  return isMark && rest.length === 1 && typeof value !== 'string'
    ? `compares one of the ${third} with a value that is not text. Put it in quotes.`
    : undefined;
}

/** `a.b['c']` as a, b and c. Anything else has no names. */
function namesIn(node: ASTNode): string[] {
  if (node.op === 'id') return [node.args];
  if (node.op !== '.' && node.op !== '[]') return [];
  const name = node.op === '.' ? node.args[1] : textIn(node.args[1]);
  const above = namesIn(node.args[0]);
  return name === undefined || above.length === 0 ? [] : [...above, name];
}
