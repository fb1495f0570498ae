import { refOf } from '../../cluster/objects/object.ts';
import { kindOf } from '../../cluster/snapshot.ts';
import {
  type Plan,
  type Refusal,
  refuse,
  type Remedy,
  type Situation,
} from '../../remedies/remedy.ts';
import { isAtOneOf } from '../../remedies/temporary.ts';
import { type Change, pathText, sameValue, valueAt } from '../../remedies/writes/fields.ts';
import { targetOf } from '../../remedies/writes/write.ts';
import { holdsSecret } from '../../text/untrusted.ts';
import { evaluate, fromCel, isAbsence, type Scope, summaryOf, textOf } from '../expression.ts';
import { fillerFor, scopeOf } from '../narrate.ts';
import type { Playbook } from '../playbook.ts';
import { outline } from '../summary.ts';
import { soleExpression, substitute } from '../template.ts';
import { isMap, type Leaf, leavesOf, textsIn } from './patch.ts';
import type { DeclaredRemedy } from './schema.ts';

export function remediesOf(playbook: Playbook): Remedy[] {
  const { detect, declaredRemedies } = playbook;
  if (!detect) return [];
  return declaredRemedies.map((declared) => ({
    id: declared.id,
    risk: declared.risk,
    title: outline(declared.title),
    needs: [{ kind: kindOf(detect), verb: 'patch' }],
    plan: (situation) => planOf(declared, playbook, situation),
    ...(declared.temporary !== undefined && {
      couldMake: (change) =>
        isAtOneOf(
          change,
          leavesOf(declared.patch).map(({ path }) => path),
        ),
    }),
  }));
}

function planOf(
  declared: DeclaredRemedy,
  playbook: Playbook,
  { link, snapshot }: Situation,
): Plan | Refusal | undefined {
  const fill = fillerFor(link, link.facts, playbook);
  if (declared.when !== undefined && !fill.test(declared.when)) return undefined;

  const object = link.facts.object as { apiVersion: string };
  const scope = scopeOf(link, link.facts);
  const changes: Change[] = [];
  for (const leaf of leavesOf(declared.patch)) {
    try {
      changes.push(changeOf(leaf, object, scope));
    } catch (error) {
      const isMissing = isAbsence(error);
      const reason = isMissing ? 'a field that it needs is not set' : summaryOf(error);
      return refuse(`${pathText(leaf.path)} cannot be patched: ${reason}.`);
    }
  }
  const needed = changes.filter(({ from, to }) => !sameValue(from, to));
  if (needed.length === 0)
    return refuse(`${refOf(link.object)} is already as the patch would leave it.`);

  // The paths are those of the version that the playbook read.
  const target = { ...targetOf(link.object, snapshot), apiVersion: object.apiVersion };
  const { temporary: forMs, irreversible } = declared;
  return {
    title: fill.words(declared.title),
    effect: fill.words(declared.effect),
    attest: declared.attest && fill.words(declared.attest),
    writes: [{ type: 'patch', target, changes: needed }],
    temporary: forMs === undefined ? undefined : { subject: refOf(link.object), forMs },
    irreversible,
  };
}

function changeOf({ path, value }: Leaf, object: object, scope: Scope): Change {
  const item = path.findLastIndex((segment) => typeof segment !== 'string');
  if (valueAt(object, path.slice(0, item + 1)) === undefined) {
    throw new Error('the list has no item of that name');
  }
  const from = valueAt(object, path);
  // Labels and annotations are text, whatever an expression gives.
  const to = filled(value, scope, path[0] === 'metadata') ?? undefined;
  // A plan is stored and shown whole, so it cannot be redacted.
  if (textsIn([from, to]).some(holdsSecret)) throw new Error('its value looks like a credential');
  return { path, from, to };
}

/** Values are exact, unlike those in a card's words, and a lone expression keeps its type. */
function filled(value: unknown, scope: Scope, asText: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => filled(item, scope, asText));
  if (isMap(value)) {
    const entries = Object.entries(value).map(([key, inner]) => [
      key,
      filled(inner, scope, asText),
    ]);
    return Object.fromEntries(entries);
  }
  if (typeof value !== 'string') return value;

  const known = <T>(result: T | null | undefined, source: string): T => {
    if (result === null || result === undefined) throw new Error(`${source.trim()} has no value`);
    return result;
  };
  const sole = asText ? undefined : soleExpression(value);
  if (sole !== undefined) return fromCel(known(evaluate(sole, scope), sole));
  return substitute(value, (source) => known(textOf(evaluate(source, scope)), source));
}
