import colors from 'picocolors';
import { UserError } from '../errors.ts';
import { playbookFilesIn } from '../playbooks/folder.ts';
import { requireSound } from '../playbooks/library.ts';
import {
  type PlaybookSummary,
  type StepSummary,
  summariesOf,
  summaryById,
} from '../playbooks/summary.ts';
import { formatDuration } from '../text/duration.ts';
import { plural } from '../text/phrases.ts';
import { tableLines } from './output/table.ts';
import { setupFrom } from './setup.ts';

interface Options {
  playbooks?: string;
  config?: string;
  output?: 'text' | 'json';
}

export function list({ output, ...options }: Options): number {
  const summaries = summariesOf(setupFrom(options).rules.library);
  return print(output === 'json' ? JSON.stringify(summaries, null, 2) : listText(summaries));
}

export function show(id: string, { output, ...options }: Options): number {
  const summary = summaryById(setupFrom(options).rules.library, id);
  return print(output === 'json' ? JSON.stringify(summary, null, 2) : showText(summary));
}

export function validate(path: string | undefined, options: Options): number {
  const folder = path ?? options.playbooks;
  if (folder === undefined) throw new UserError('Name the folder or file to validate.');
  const files = playbookFilesIn(folder);
  if (files.length === 0) throw new UserError(`${folder} holds no .yaml or .yml file.`);
  const { library } = setupFrom({ ...options, playbooks: folder }).rules;
  requireSound(library);
  const own = library.playbooks.filter(({ file }) => file).length;
  return print(
    `${plural(files.length, 'file is', 'files are')} valid, with ${plural(own, 'playbook')} of your own.`,
  );
}

function print(text: string): number {
  console.log(text);
  return 0;
}

function stateOf({ enabled, fault }: PlaybookSummary): string {
  if (fault) return 'faulty';
  return enabled ? 'on' : 'off';
}

function listText(summaries: PlaybookSummary[]): string {
  const rows = [
    ['ID', 'STATE', 'WAITS', 'SUMMARY'],
    ...summaries.map((one) => [one.id, stateOf(one), one.waits || '-', one.summary]),
  ];
  return [
    ...tableLines(rows),
    ...summaries.flatMap(({ fault }) => (fault ? ['', colors.yellow(fault)] : [])),
  ].join('\n');
}

function showText(playbook: PlaybookSummary): string {
  const { id, summary, file, fault, detects, symptoms, causes, addedSteps } = playbook;
  const section = (heading: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', colors.bold(heading), ...lines.map((line) => `  ${line}`)] : [];
  return [
    `${colors.bold(id)} · ${stateOf(playbook)} · ${file ?? 'built in'}`,
    summary,
    ...(fault ? [colors.yellow(fault)] : []),
    ...section('Notices', [
      ...symptoms.map(
        ({ title, severity, forMs }) => `${title} · ${severity} after ${formatDuration(forMs)}`,
      ),
      ...(detects ? [colors.dim(`${detects.kind} where ${detects.when}`)] : []),
    ]),
    ...causes.flatMap((cause) =>
      section(detects ? 'Says' : `Cause ${cause.id}`, [
        cause.why,
        ...(cause.quiet ? [colors.dim('Never an incident.')] : []),
        ...(cause.forMs === undefined
          ? []
          : [colors.dim(`Normal for ${formatDuration(cause.forMs)}.`)]),
        ...cause.steps.map(stepLine),
        ...cause.remedies.map(
          ({ id: remedy, title, risk }) =>
            `${colors.green(`Fix (${risk} risk):`)} ${title} [${remedy}]`,
        ),
      ]),
    ),
    ...section('Steps that your team added', addedSteps.map(stepLine)),
  ].join('\n');
}

function stepLine({ text, checked }: StepSummary): string {
  return `${colors.cyan(checked ? 'Checks:' : 'To do: ')} ${text}`;
}
