import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { CLI } from '../sandbox/bot.ts';
import { verifyDiagnosis } from './generator/planted.ts';

export interface Sizes {
  pods: number;
  runs: number;
  churnMinutes: number;
}

export interface Usage {
  seconds: number;
  cpuSeconds: number;
  peakMib: number;
}

const REPORT_USAGE = `data:text/javascript,${encodeURIComponent(`
  import { writeSync } from 'node:fs';
  process.on('exit', () => writeSync(3, JSON.stringify(process.resourceUsage())));
`)}`;

/** Runs Node with nothing but `env`, and returns what it used and printed. */
export async function runNode(
  args: string[],
  env: NodeJS.ProcessEnv = {},
): Promise<Usage & { output: string }> {
  const started = performance.now();
  // Linux counts the memory of whatever forked a process in its peak, so a small shell does that.
  const command = ['-c', '"$@"; exit $?', 'sh', process.execPath, '--import', REPORT_USAGE];
  const child = spawn('/bin/sh', [...command, ...args], {
    env,
    stdio: ['ignore', 'pipe', 'inherit', 'pipe'],
  });
  const [output, usage, [code]] = await Promise.all([
    text(child.stdout as Readable),
    text(child.stdio[3] as Readable),
    once(child, 'exit'),
  ]);
  const seconds = (performance.now() - started) / 1000;
  // diagnose exits with 1 when it finds something.
  if (code > 1 || output === '') throw new Error(`node ${args.join(' ')} failed with ${code}.`);
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(usage) as NodeJS.ResourceUsage;
  const cpuSeconds = (userCPUTime + systemCPUTime) / 1e6;
  return { output, seconds, cpuSeconds, peakMib: maxRSS / 1024 };
}

export async function diagnose(args: string[], env?: NodeJS.ProcessEnv): Promise<Usage> {
  const run = await runNode([CLI, 'diagnose', '--output', 'json', ...args], env);
  verifyDiagnosis(run.output);
  return run;
}

/** Runs the contenders in turn, so that a change in load hits all alike. Gives median times and the highest peak. */
export async function compare<Name extends string>(
  runs: number,
  contenders: Record<Name, () => Promise<Usage>>,
): Promise<Record<Name, Usage>> {
  const entries = Object.entries<() => Promise<Usage>>(contenders);
  const samples = entries.map((): Usage[] => []);
  for (let run = 0; run < runs; run++) {
    for (const [at, [, contender]] of entries.entries()) samples[at]?.push(await contender());
  }
  const results = entries.map(([name], at) => {
    const all = (key: keyof Usage): number[] => samples[at]?.map((usage) => usage[key]) ?? [];
    const seconds = quantile(all('seconds'), 0.5);
    const cpuSeconds = quantile(all('cpuSeconds'), 0.5);
    const peakMib = Math.max(...all('peakMib'));
    show(name, `${seconds.toFixed(2)} s, ${cpuSeconds.toFixed(2)} s of CPU, ${peakMib | 0} MiB`);
    return [name, { seconds, cpuSeconds, peakMib }];
  });
  return Object.fromEntries(results) as Record<Name, Usage>;
}

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1] ?? NaN;
}

export function show(what: string, figure: string): void {
  console.log(`  ${what.padEnd(52)}${figure}`);
}

/** Shows a figure beside its target. */
export function judge(
  what: string,
  value: number,
  unit: string,
  target: { atMost: number } | { atLeast: number },
): void {
  const isMet = 'atMost' in target ? value <= target.atMost : value >= target.atLeast;
  const bound = 'atMost' in target ? `at most ${target.atMost}` : `at least ${target.atLeast}`;
  const figure = `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))}${unit}`;
  show(what, `${figure.padEnd(12)}${isMet ? 'met' : 'MISSED'} (${bound}${unit})`);
}
