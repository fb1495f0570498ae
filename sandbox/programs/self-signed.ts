import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { programPath } from './index.ts';
import type { Workspace } from './workspace.ts';

/** The paths of a new key and its certificate, which serves as CA, server and client on loopback. */
export async function selfSigned(
  workspace: Workspace,
  name: string,
  { days = 30, isCa = true } = {},
): Promise<{ cert: string; key: string }> {
  const [cert, key] = [workspace.path(`${name}.crt`), workspace.path(`${name}.key`)];
  const config = [
    '[req]',
    'distinguished_name = subject',
    'x509_extensions = extensions',
    '[subject]',
    '[extensions]',
    `basicConstraints = CA:${isCa}`,
    'subjectAltName = IP:127.0.0.1',
  ];
  const args = {
    config: workspace.write(`${name}.cnf`, config.join('\n')),
    newkey: 'ec',
    pkeyopt: 'ec_paramgen_curve:P-256',
    subj: `/CN=${name}`,
    days: String(days),
    keyout: key,
    out: cert,
  };
  const flags = Object.entries(args).flatMap(([flag, value]) => [`-${flag}`, value]);
  await promisify(execFile)(await programPath('openssl'), ['req', '-x509', '-nodes', ...flags]);
  return { cert, key };
}
