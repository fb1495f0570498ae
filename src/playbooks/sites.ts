import type { Path } from '../text/yaml-file.ts';
import { didYouMean } from '../text/suggest.ts';
import { summaryOf, typeOfExpression } from './expression.ts';
import { addReach, Reach } from './reach.ts';
import type { BuiltInPlaybook, StepEntry } from './schema.ts';
import { checkLiterals, fixFor } from './slips.ts';
import { expressionsIn } from './template.ts';

/** What every expression but those under `detect` can use. */
export const COMMON_VARIABLES = ['kind', 'name', 'ns', 'workload', 'now'];

/** An expression, and where in its file it stands. */
export interface Site {
  path: Path;
  source: string;
  /** It must be true or false. */
  isTest?: boolean;
  /** Left out where TypeScript supplies the facts. */
  variables?: readonly string[];
}

export function testAt(path: Path, source: string | undefined): Site[] {
  return source === undefined ? [] : [{ path, source, isTest: true }];
}

/** The expressions of a template. A `{{` that is never closed counts as a faulty one. */
export function templateAt(path: Path, text = ''): Site[] {
  const unclosed = /\{\{(?![^]*\}\})[^]*/.exec(text) ?? [];
  return [...expressionsIn(text), ...unclosed].map((source) => ({ path, source }));
}

export function sitesOfSteps(path: Path, steps: readonly StepEntry[]): Site[] {
  return steps.flatMap((step, at) => [
    ...(['when', 'check'] as const).flatMap((key) => testAt([...path, at, key], step[key])),
    ...(['text', 'evidence', 'command'] as const).flatMap((key) =>
      templateAt([...path, at, key], step[key]),
    ),
  ]);
}

export function sitesOfBuiltIn({ symptoms, causes }: BuiltInPlaybook): Site[] {
  return [
    ...Object.entries(symptoms).flatMap(([id, { title }]) =>
      templateAt(['symptoms', id, 'title'], title),
    ),
    ...Object.entries(causes).flatMap(([id, cause]) => [
      ...(['why', 'end', 'handoff'] as const).flatMap((key) =>
        templateAt(['causes', id, key], cause[key]),
      ),
      ...cause.warnings.flatMap((text, at) => templateAt(['causes', id, 'warnings', at], text)),
      ...sitesOfSteps(['causes', id, 'steps'], cause.steps),
    ]),
  ];
}

export function using(variables: readonly string[], sites: readonly Site[]): Site[] {
  return sites.map((site) => ({ ...site, variables }));
}

/** The variables that the expressions use, and what they read of each. */
export function reachOf(sites: readonly Pick<Site, 'source'>[]): Reach {
  const variables = new Reach();
  for (const { source } of sites) addReach(source, variables);
  return variables;
}

/** What can be seen to be wrong without an object, worded to follow the site's path. */
export function faultIn(site: Site): string | undefined {
  const { source, isTest, variables } = site;
  if (source.startsWith('{{')) {
    return isTest ? 'is CEL already. Remove the {{ }}.' : 'has a {{ that is not closed. Add }}.';
  }
  let type: string;
  try {
    type = typeOfExpression(source);
    checkLiterals(source);
  } catch (error) {
    return `has faulty CEL in "${source.trim()}": ${summaryOf(error)}.${fixFor(source)}`;
  }
  const unknown = [...reachOf([site]).fields.keys()].find(
    (name) => variables?.includes(name) === false,
  );
  if (unknown !== undefined && variables) {
    return `uses ${unknown}, which is not defined here.${insteadOf(unknown, source, variables)}`;
  }
  const canBeTest = /^(bool|dyn|null|optional<(bool|dyn)>)$/.test(type);
  return isTest && !canBeTest ? `must be true or false, but is of type ${type}.` : undefined;
}

function insteadOf(unknown: string, source: string, variables: readonly string[]): string {
  if (variables.includes('object') && /^(metadata|spec|status|data)$/.test(unknown)) {
    return ` Did you mean object.${unknown}?`;
  }
  if (/\.(labels|annotations|data)\.[\w.]+[-/]\w/.test(source)) {
    return " Write a key with a dash or a slash in brackets, as in labels['example.com/key'].";
  }
  return (
    didYouMean(unknown, variables) || ` Use one of: ${variables.join(', ')}; put text in quotes.`
  );
}
