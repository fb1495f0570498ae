/** The commands' definitions. Each loads its code only when run, which keeps `--help` instant. */
import { Command, InvalidArgumentError, Option } from 'commander';
import { createRequire } from 'node:module';
import { parseDuration } from '../text/duration.ts';

function duration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined)
    throw new InvalidArgumentError('Give a duration with its unit, such as 90s, 15m or 2h.');
  return ms;
}

function instant(text: string): number {
  const isRfc3339 = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)$/i.test(text);
  const ms = isRfc3339 ? Date.parse(text) : NaN;
  if (Number.isNaN(ms))
    throw new InvalidArgumentError('Give a time with its zone, such as 2027-01-02T03:04:05Z.');
  return ms;
}

function list(text: string): string[] {
  return text.split(/[\s,]+/).filter(Boolean);
}

/** An action that loads its command's module, and exits with the code that it returns. */
function lazily<A extends unknown[]>(
  load: () => Promise<(...args: A) => number | Promise<number>>,
): (...args: A) => Promise<void> {
  return async (...args) => {
    process.exitCode = await (await load())(...args);
  };
}

const { version } = createRequire(import.meta.url)('../../package.json') as { version: string };
export const program = new Command('unstick')
  .description('Finds what is stuck in Kubernetes, says why, and fixes it once you approve.')
  .version(version)
  .exitOverride();

const stuckAfter = (): Option =>
  new Option('--stuck-after <duration>', "replace every playbook's waiting time").argParser(
    duration,
  );

const outputFormat = (): Option =>
  new Option('-o, --output <format>', 'how to print').choices(['text', 'json']).default('text');

const playbookFolder = (): Option =>
  new Option('--playbooks <dir>', "a folder of your team's own playbooks");

const config = (): Option => new Option('--config <file>', 'the configuration file');

const roles = (): Option =>
  new Option(
    '--roles <list>',
    'which of slack, checks and remedies to run (default: all)',
  ).argParser(list);

const clusters = (): Option =>
  new Option('--clusters <list>', 'which clusters to work on (default: all)').argParser(list);

/** Gives a command what it needs to read dumps, or else one live cluster. */
function readingOneCluster(command: Command): Command {
  return command
    .argument('[dump...]', 'files, folders, or - for standard input; without any, the live cluster')
    .option('--kubeconfig <file>', 'the kubeconfig to read, in place of the clusters in --config')
    .option('--context <name>', 'the kubeconfig context to read, or a cluster in --config')
    .addOption(config())
    .option('--now <time>', 'take this as the present (RFC 3339)', instant);
}

program
  .command('serve')
  .description('run the bot: check, alert in Slack, and fix on approval')
  .addOption(config())
  .addOption(playbookFolder())
  .option('--every <duration>', 'how often to check (default: 15s)', duration)
  .addOption(stuckAfter())
  .addOption(roles())
  .addOption(clusters())
  .action(lazily(async () => (await import('./serve/serve.ts')).serve));

program
  .command('audit')
  .description('print the audit trail as JSON Lines, oldest first')
  .addOption(config())
  .option('--incident <id>', "only this incident's records")
  .option('--verify [file]', 'check the hash chain, in Redis or in an export')
  .action(lazily(async () => (await import('./audit.ts')).audit));

program
  .command('doctor')
  .description('check Slack, Redis and the clusters as `serve` would use them; changes nothing')
  .addOption(config())
  .addOption(playbookFolder())
  .addOption(roles())
  .addOption(clusters())
  .addOption(outputFormat())
  .addHelpText('after', '\nExits 0 when no check fails, 1 when one does, and 2 on an error.')
  .action(lazily(async () => (await import('./doctor/doctor.ts')).doctor));

program
  .command('rbac')
  .description('print the roles that the bot needs in a cluster; read-only unless --remedies')
  .addOption(config())
  .addOption(playbookFolder())
  .option('--remedies', 'add a role for what the remedies write')
  .option('--exec', 'add a role for pods/exec in kube-system, which the etcd remedy needs')
  .option('--no-logs', "leave out pods' logs")
  .option('--also-read <list>', "more resources to read, such as '*.example.com'", list)
  .option('--also-patch <list>', 'more resources whose finalizers may be removed', list)
  .option('--service-account <namespace/name>', 'bind the roles to this account')
  .action(lazily(async () => (await import('./rbac.ts')).rbac));

readingOneCluster(program.command('diagnose'))
  .description('say what is stuck and why, in a cluster or a dump; never writes')
  .option('-n, --namespace <name>', 'report only incidents that touch this namespace')
  .addOption(playbookFolder())
  .addOption(stuckAfter())
  .addOption(outputFormat())
  .addHelpText(
    'after',
    '\nExits 0 when nothing is stuck, 1 when something is, and 2 on an error or when it may not list pods.',
  )
  .action(lazily(async () => (await import('./diagnose.ts')).diagnose));

readingOneCluster(program.command('preflight').argument('<target>', 'node/<name>, or upgrade'))
  .description('say what will get stuck in a drain or an upgrade, before it does; never writes')
  .option('--surge', 'a node like the drained one is added first')
  .addOption(
    new Option('--fail-on <level>', 'the least that exits 1')
      .choices(['warning', 'blocker'])
      .default('warning'),
  )
  .addOption(stuckAfter())
  .addOption(outputFormat())
  .addHelpText(
    'after',
    '\nExits 0 when clear, 1 when not, and 2 on an error or when too little can be seen.',
  )
  .action(lazily(async () => (await import('./preflight.ts')).preflight));

readingOneCluster(program.command('clusters'))
  .description('list Cluster API clusters, with the Machines that hold each one up')
  .option('-n, --namespace <name>', 'list only the clusters in this namespace')
  .addOption(outputFormat())
  .action(lazily(async () => (await import('./clusters.ts')).clusters));

const playbooks = program.command('playbooks').description('list, show and validate playbooks');
const playbookCommand = (name: string, description: string): Command =>
  playbooks
    .command(name)
    .description(description)
    .addOption(playbookFolder())
    .option('--config <file>', 'a configuration file whose `playbooks` settings apply');

playbookCommand('list', 'list every playbook, with its waiting times')
  .addOption(outputFormat())
  .action(lazily(async () => (await import('./playbooks.ts')).list));

playbookCommand('show', "show a playbook's symptoms, causes, steps and remedies")
  .argument('<id>')
  .addOption(outputFormat())
  .action(lazily(async () => (await import('./playbooks.ts')).show));

playbookCommand('validate', 'check playbooks without reading a cluster')
  .argument('[path]', 'a folder or one file; the same as --playbooks')
  .addHelpText('after', '\nExits 0 when all are valid, and 2 when one is not.')
  .action(lazily(async () => (await import('./playbooks.ts')).validate));
