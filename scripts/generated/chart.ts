import { stringify } from 'yaml';
import { loadLibrary } from '../../src/playbooks/library.ts';
import {
  EVENT_RIGHT,
  LOG_RIGHT,
  readRights,
  remedyRights,
  usesExec,
} from '../../src/rbac/rights.ts';
import { rulesFor } from '../../src/rbac/rule.ts';

/** By path. The chart's templates put its roles together from these rules. */
export function chartRules(): Record<string, string> {
  const library = loadLibrary();
  const remedies = library.remedies.map((remedy) => {
    const rights = remedyRights(remedy);
    const exec = usesExec(remedy) ? { execIn: rights[0]?.namespace } : {};
    return [remedy.id, { ...exec, rules: rulesFor(rights) }] as const;
  });
  const rules = {
    read: rulesFor(readRights(library)),
    logs: rulesFor([LOG_RIGHT]),
    events: rulesFor([EVENT_RIGHT]),
    remedies: Object.fromEntries(remedies),
  };
  const head =
    '# Written by `npm run generate`. Edit the kinds, the remedies or src/rbac/ instead.';
  return { 'deploy/helm/unstick/rules.yaml': `${head}\n${stringify(rules)}` };
}
