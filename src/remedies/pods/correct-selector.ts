import type { Requirement } from '../../cluster/objects/fields.ts';
import type { PodSpec } from '../../cluster/objects/pod.ts';
import { valuesOfLabel } from '../../diagnosis/scheduling/label-slips.ts';
import {
  requiredLabels,
  requiredTerms,
  requirementText,
} from '../../diagnosis/scheduling/node-labels.ts';
import { refuse, type Remedy } from '../remedy.ts';
import type { Change } from '../writes/fields.ts';
import { fitWith, podBehind, willFit } from './stuck-pod.ts';
import { editableWorkloadOf, editTemplate, specWith, TEMPLATE_RIGHTS } from './template.ts';

const LABEL = /^((?:[a-z\d.-]{1,253}\/)?[\w.-]{1,63})\s*[=:]\s*([\w.-]{0,63})$/;
const TERMS = [
  'affinity',
  'nodeAffinity',
  'requiredDuringSchedulingIgnoredDuringExecution',
  'nodeSelectorTerms',
];

/** Within a pod spec, what puts `key=value` in the place of a requirement. */
function swap(spec: PodSpec, wrong: Requirement, key: string, value: string): Change[] {
  const isWrong = (one: Requirement): boolean => requirementText(one) === requirementText(wrong);
  if (requirementText(wrong) === `${wrong.key}=${spec.nodeSelector[wrong.key]}`) {
    const removal = key === wrong.key ? [] : [{ path: ['nodeSelector', wrong.key] }];
    return [{ path: ['nodeSelector', key], to: value }, ...removal];
  }
  const terms = requiredTerms(spec)?.map((term) => ({
    matchExpressions: term.matchExpressions.map((one) =>
      isWrong(one) ? { key, operator: 'In', values: [value] } : one,
    ),
    matchFields: term.matchFields,
  }));
  return [{ path: TERMS, to: terms }];
}

export const correctSelector: Remedy = {
  id: 'correct-selector',
  risk: 'medium',
  title: 'Correct the node selector',
  needs: TEMPLATE_RIGHTS,

  plan(situation) {
    const { link, snapshot } = situation;
    const { wants, meant } = link.facts;
    const isWanted = (one: Requirement): boolean => requirementText(one) === wants;
    const pod = podBehind(situation);
    const wrong = pod && requiredLabels(pod.spec).find(isWanted);
    if (!pod || !wrong) return undefined;
    const text = requirementText(wrong);

    const workload = editableWorkloadOf(pod, snapshot);
    if ('refused' in workload) return workload;
    const { name } = workload.metadata;
    const template = workload.spec.template.spec;
    if (!requiredLabels(template).some(isWanted))
      return refuse(
        `The template of ${name} does not ask for ${text}: it has changed, or admission adds it.`,
      );

    const chosen = situation.input?.trim() ?? (typeof meant === 'string' ? meant : undefined);
    const example = `${wrong.key}=${valuesOfLabel(wrong.key, snapshot)[0] ?? ''}`;
    const input = {
      label: `The node label to select instead of ${text}`,
      value: chosen ?? example,
    };
    if (chosen === undefined)
      return refuse(
        'No label on a node looks like the one that was meant, so a person must choose it.',
        input,
      );
    const [, key, value = ''] = LABEL.exec(chosen) ?? [];
    if (!key) return refuse('Enter one label as key=value.', input);
    if (key !== wrong.key && Object.hasOwn(template.nodeSelector, key))
      return refuse(`${name} already selects on ${key}.`, input);

    const nodes = fitWith(pod, specWith(pod, swap(pod.spec, wrong, key, value)), snapshot);
    if (typeof nodes === 'string') return refuse(nodes, input);

    const { writes, rollout } = editTemplate(
      pod,
      workload,
      swap(template, wrong, key, value),
      snapshot,
    );
    return {
      title: `Make ${name} select ${key}=${value} instead of ${text}`,
      effect: `${willFit(nodes)} ${rollout}`,
      writes,
      input,
    };
  },
};
