import { format, resolveConfig } from 'prettier';
import { type Library, loadLibrary } from '../../src/playbooks/library.ts';
import { type PlaybookSummary, summariesOf } from '../../src/playbooks/summary.ts';
import type { Remedy } from '../../src/remedies/remedy.ts';
import { formatDuration } from '../../src/text/duration.ts';
import { commandsPage } from './commands.ts';
import { configurationPage } from './configuration.ts';
import { plain, table } from './markdown.ts';

const GENERATED = '<!-- Written by `npm run generate`. Edit playbooks/ or src/ instead. -->';

/** By path. */
export async function referencePages(): Promise<Record<string, string>> {
  const library = loadLibrary();
  const pages = {
    'docs/reference/commands.md': commandsPage(),
    'docs/reference/configuration.md': configurationPage(),
    'docs/reference/playbooks.md': playbooksPage(summariesOf(library)),
    'docs/reference/remedies.md': remediesPage(library),
  };
  const formatted = Object.entries(pages).map(async ([filepath, blocks]) => {
    const text = [GENERATED, ...blocks].join('\n\n');
    return [
      filepath,
      await format(text, { ...(await resolveConfig(filepath)), filepath }),
    ] as const;
  });
  return Object.fromEntries(await Promise.all(formatted));
}

function playbooksPage(playbooks: PlaybookSummary[]): string[] {
  return [
    '# Built-in playbooks',
    'An object with a symptom becomes an incident once it has waited for the time given. A playbook without symptoms only explains those of others. `<name>` and `…` stand for what an incident fills in. To change a playbook or add your own, see [Playbooks](../playbooks.md).',
    table(
      ['Playbook', 'Waits', 'About'],
      playbooks.map(({ id, waits, summary }) => [`[${id}](#${id})`, waits, plain(summary)]),
    ),
    ...playbooks.flatMap(playbookSection),
  ];
}

function playbookSection({ id, summary, detects, symptoms, causes }: PlaybookSummary): string[] {
  const notices = symptoms.map(({ title, severity, forMs }) => [
    plain(title),
    severity,
    formatDuration(forMs),
  ]);
  return [
    `## ${id}`,
    plain(summary),
    ...(notices.length > 0 ? [table(['Symptom', 'Severity', 'After'], notices)] : []),
    ...(detects
      ? [`It notices a ${detects.kind} for which this is true: \`${detects.when}\``]
      : []),
    causes.map(causeItem).join('\n'),
  ];
}

function causeItem({
  id,
  why,
  quiet,
  forMs,
  steps,
  remedies,
}: PlaybookSummary['causes'][number]): string {
  const normal = forMs === undefined ? '' : ` (normal for ${formatDuration(forMs)})`;
  return [
    `- **${id}**${quiet ? ' (never an incident)' : normal}: ${plain(why)}`,
    ...steps.map(({ text, checked }) => `  - ${checked ? 'Checks' : 'To do'}: ${plain(text)}`),
    ...remedies.map((remedy) => `  - Offers [${remedy.id}](remedies.md#${remedy.id})`),
  ].join('\n');
}

function remediesPage(library: Library): string[] {
  const remedies = library.remedies.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  return [
    '# Remedies',
    'A remedy is offered only where its guards allow, and runs only once it is approved. Low risk takes one click. Medium risk takes a dialog that shows the change. High risk takes two people, who each type the name of the object.',
    table(
      ['Remedy', 'Risk', 'Change'],
      remedies.map(({ id, risk, title }) => [`[${id}](#${id})`, risk, plain(title)]),
    ),
    ...remedies.flatMap((remedy) => remedySection(remedy, library)),
  ];
}

function remedySection({ id, title, risk, needs }: Remedy, library: Library): string[] {
  const rights = needs.map(
    ({ verb, kind, subresource }) =>
      `${verb} \`${kind.id}${subresource ? `/${subresource}` : ''}\``,
  );
  const offers = library.playbooks.flatMap((playbook) => {
    const causes = Object.entries(playbook.causes).filter(([, { remedies }]) =>
      remedies.includes(id),
    );
    const names = causes.map(([cause]) => `\`${cause}\``).join(', ');
    return causes.length > 0
      ? `- Offered by [${playbook.id}](playbooks.md#${playbook.id}) for ${names}`
      : [];
  });
  return [
    `## ${id}`,
    `${plain(title)}.`,
    [
      `- Risk: ${risk}`,
      ...(rights.length > 0 ? [`- Needs the right to ${rights.join(', ')}`] : []),
      ...offers,
    ].join('\n'),
  ];
}
