import type { Command } from 'commander';
import { program } from '../../src/cli/program.ts';
import { commands, usageOf } from '../../src/slack/commands/run.ts';
import { plain, table } from './markdown.ts';

export function commandsPage(): string[] {
  const inSlack = commands.map((command) => [
    `\`${usageOf(command).replaceAll('|', '\\|')}\``,
    plain(command.summary),
  ]);
  return [
    '# Commands',
    '## In Slack',
    table(['Command', 'Answer'], inSlack),
    '## In a terminal',
    'The package also installs `kubectl-unstick`, so `kubectl unstick …` does the same.',
    ...program.commands.flatMap((command) => sectionsOf(command, 'unstick')),
  ];
}

function sectionsOf(command: Command, parent: string): string[] {
  const name = `${parent} ${command.name()}`;
  if (command.commands.length > 0)
    return command.commands.flatMap((inner) => sectionsOf(inner, name));
  let help = '';
  command.configureOutput({
    writeOut: (text) => (help += text),
    getOutHelpWidth: () => 96,
    getOutHasColors: () => false,
  });
  command.outputHelp();
  return [`### ${name}`, `\`\`\`\n${help.trim()}\n\`\`\``];
}
