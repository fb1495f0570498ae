/**
 * Registry CAs sit among bootstrap files and topology variables, beside tokens and private keys.
 * Of all that, only each certificate's place, subject, expiry and fingerprint are kept.
 */
import { X509Certificate } from 'node:crypto';
import { gunzipSync, gzipSync } from 'node:zlib';
import { z } from 'zod';
import { listOf, optional, section, text } from './fields.ts';

export type Certificate = { subject: string; expires: string; fingerprint: string };

/** A field that holds certificates: a file's content, or an entry in a variable. */
export interface Bundle {
  /** The file's path, or the entry's name. */
  place: string;
  /** From the list of files or variables to the field. */
  field: (string | { where: Record<string, string> })[];
  certificates: Certificate[];
}

export const PEM_CERTIFICATE =
  /-----BEGIN CERTIFICATE-----[A-Za-z\d+/=\s]+-----END CERTIFICATE-----/g;

export function certificatesIn(pem: string): Certificate[] {
  return (pem.match(PEM_CERTIFICATE) ?? []).flatMap((block) => {
    try {
      const { subject, validTo, fingerprint256 } = new X509Certificate(block);
      const expires = new Date(validTo).toISOString();
      return { subject: subject.replaceAll('\n', ', '), expires, fingerprint: fingerprint256 };
    } catch {
      return [];
    }
  });
}

/** etcd stores no object over 1.5 MiB, and no honest file unpacks to much more. */
const UNPACKED_LIMIT = 4 * 1024 * 1024;
const GZIP_IN_BASE64 = 'H4sI';

/** A field's text, and the way to store new text like it: plain, in base64, or gzipped in base64. */
export function unpack(stored: string): { pem: string; pack(pem: string): string } {
  if (stored.includes('-----BEGIN')) return { pem: stored, pack: (pem) => pem };
  const bytes = Buffer.from(stored, 'base64');
  if (!stored.startsWith(GZIP_IN_BASE64)) {
    return { pem: bytes.toString(), pack: (pem) => Buffer.from(pem).toString('base64') };
  }
  const pem = gunzipSync(bytes, { maxOutputLength: UNPACKED_LIMIT }).toString();
  return { pem, pack: (changed) => gzipSync(changed).toString('base64') };
}

function bundle(place: string, field: Bundle['field'], stored = ''): Bundle[] {
  try {
    const certificates = certificatesIn(unpack(stored).pem);
    return certificates.length > 0 ? [{ place, field, certificates }] : [];
  } catch {
    return [];
  }
}

/** containerd's own folder, and the system's trust stores, which it also reads. */
const TRUST_FOLDERS =
  /^\/(etc\/containerd|etc\/ssl\/certs|etc\/pki\/ca-trust|usr\/local\/share\/ca-certificates)\//;

export const trustedFiles = listOf(z.object({ path: text, content: text })).transform((files) =>
  files.flatMap(({ path = '', content }) =>
    TRUST_FOLDERS.test(path) ? bundle(path, [{ where: { path } }, 'content'], content) : [],
  ),
);

const trust = optional(
  section({ additionalTrustedCAs: listOf(z.object({ name: z.string(), data: text })) }),
);
const registries = optional(listOf(z.object({ host: z.string(), caCert: text })));

/** The two variables from which Tanzu's ClusterClasses write registry CAs. */
export const trustedVariables = listOf(
  z.object({ name: text, value: z.unknown().optional() }),
).transform((variables) =>
  variables.flatMap(({ name = '', value }) => {
    const inside = [{ where: { name } }, 'value'];
    if (name === 'trust') {
      return (trust.parse(value)?.additionalTrustedCAs ?? []).flatMap((ca) => {
        const field = [...inside, 'additionalTrustedCAs', { where: { name: ca.name } }, 'data'];
        return bundle(`trust (${ca.name})`, field, ca.data);
      });
    }
    if (name !== 'additionalImageRegistries') return [];
    return (registries.parse(value) ?? []).flatMap(({ host, caCert }) =>
      bundle(`${name} (${host})`, [...inside, { where: { host } }, 'caCert'], caCert),
    );
  }),
);
