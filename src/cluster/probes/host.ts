import { execFile } from 'node:child_process';
import { isIP } from 'node:net';
import { promisify } from 'node:util';
import type { SshSettings } from '../api/settings.ts';
import { MINUTE, SECOND } from '../../text/duration.ts';
import { shellWord } from '../../text/phrases.ts';
import { type Certificate, certificatesIn } from '../objects/certificates.ts';
import type { Probe } from '../source.ts';

export interface Host {
  /** With a duplicate address, ssh may reach another VM than the one that was meant. */
  hostname: string;
  /** As `systemctl is-active` words it. */
  kubelet: string;
  containerd: string;
  files: { place: string; certificates: Certificate[] }[];
}

const DEADLINE_MS = 10 * SECOND;

/** All that is ever run on a host. Of each file, only its certificates leave the host. */
function script(folder: string): string {
  return [
    'echo "hostname $(uname -n)"',
    'for unit in kubelet containerd; do echo "$unit $(systemctl is-active $unit)"; done',
    `find ${shellWord(folder)} -type f -size -256k | while read -r file; do`,
    `echo "file $file"; sed -n '/-BEGIN CERTIFICATE-/,/-END CERTIFICATE-/p' "$file"`,
    'done',
  ].join('\n');
}

function sshArguments(address: string, settings: SshSettings): string[] {
  const options = {
    BatchMode: 'yes',
    ConnectTimeout: 5,
    StrictHostKeyChecking: 'yes',
    UserKnownHostsFile: `"${settings.knownHostsFile}"`,
    GlobalKnownHostsFile: '/dev/null',
    UpdateHostKeys: 'no',
    IdentityFile: `"${settings.identityFile}"`,
    IdentitiesOnly: 'yes',
    IdentityAgent: 'none',
    User: settings.user,
    Port: settings.port,
    LogLevel: 'ERROR',
  };
  const flags = Object.entries(options).map(([name, value]) => `-o${name}=${value}`);
  // With no configuration file, nothing on this machine can add forwarding or weaken the checks.
  return [
    '-F',
    '/dev/null',
    '-T',
    '-n',
    ...flags,
    '--',
    address,
    script(settings.certificateFolder),
  ];
}

function hostIn(output: string): Host {
  const [head = '', ...files] = output.split(/^file /m);
  const line = (name: string): string =>
    new RegExp(`^${name} (\\S+)`, 'm').exec(head)?.[1] ?? 'unknown';
  return {
    hostname: line('hostname'),
    kubelet: line('kubelet'),
    containerd: line('containerd'),
    files: files
      .map((part) => ({ place: part.split('\n', 1).join(), certificates: certificatesIn(part) }))
      .filter(({ certificates }) => certificates.length > 0),
  };
}

async function checkHost(address: string, settings: SshSettings): Promise<Host> {
  if (!isIP(address)) throw new Error('the Machine has no IP address');
  try {
    const argv = sshArguments(address, settings);
    return hostIn((await promisify(execFile)('ssh', argv, { timeout: DEADLINE_MS })).stdout);
  } catch (error) {
    const {
      code,
      killed,
      stderr = '',
    } = error as { code?: unknown; killed?: boolean; stderr?: string };
    if (code === 'ENOENT') throw new Error('the ssh program is not installed');
    if (killed) throw new Error('ssh did not end in time');
    throw new Error(stderr.trim().split('\n').at(-1) || `ssh ended with ${String(code)}`);
  }
}

/** What only a Machine's host can show. The value is null when ssh is not configured. */
export function hostProbe(address: string): Probe<Host | null> {
  return {
    key: `host ${address}`,
    freshForMs: 5 * MINUTE,
    run: async ({ access }) => (access.ssh ? checkHost(address, access.ssh) : null),
  };
}
