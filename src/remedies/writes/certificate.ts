/**
 * A patch whose old value is a bootstrap file, which a plan must not hold. The plan names the old
 * certificate by its fingerprint, and the patch is made from the server's object at the last moment.
 */
import type { ClusterApi } from '../../cluster/api/api.ts';
import { ApiError } from '../../cluster/api/errors.ts';
import {
  type Certificate,
  certificatesIn,
  PEM_CERTIFICATE,
  unpack,
} from '../../cluster/objects/certificates.ts';
import type { RawObject } from '../../cluster/table.ts';
import { type Segment, valueAt } from './fields.ts';
import { type Patch, patchType } from './patch.ts';
import {
  fetchTarget,
  Precondition,
  refOfTarget,
  requireTarget,
  type Target,
  type WriteType,
} from './write.ts';

export interface CertificateSwap {
  type: 'certificate';
  target: Target;
  fields: { place: string; path: Segment[] }[];
  old: Certificate;
  /** The new certificate. */
  pem: string;
}

function storedAt(object: RawObject | undefined, path: Segment[]): string {
  const value = valueAt(object, path);
  return typeof value === 'string' ? value : '';
}

function holds(pem: string, { fingerprint }: Certificate): boolean {
  return certificatesIn(pem).some((certificate) => certificate.fingerprint === fingerprint);
}

async function send(
  { target, fields, old, pem }: CertificateSwap,
  api: ClusterApi,
  act: (write: Patch) => Promise<unknown>,
): Promise<void> {
  const object = await requireTarget(target, api);
  const changes = fields.map(({ place, path }) => {
    const from = storedAt(object, path);
    const file = unpack(from);
    if (!holds(file.pem, old))
      throw new Precondition(`${place} of ${refOfTarget(target)} has been changed`);
    const swapped = file.pem.replace(PEM_CERTIFICATE, (block) =>
      holds(block, old) ? pem.trim() : block,
    );
    return { path, from, to: file.pack(swapped) };
  });
  try {
    await act({ type: 'patch', target, changes });
  } catch (error) {
    // A validation error quotes the value that it rejects, which may be the whole list of files.
    if (!(error instanceof ApiError)) throw error;
    throw new ApiError(
      error.status,
      error.message.replace(/(Invalid value|Unsupported value).*/s, '$1'),
    );
  }
}

function described({ subject, expires, fingerprint }: Certificate): string {
  return `${subject}, expires ${expires.slice(0, 10)}, SHA-256 ${fingerprint}`;
}

export const certificateType: WriteType<CertificateSwap> = {
  describe: ({ target, fields, old, pem }) => [
    `${refOfTarget(target)}: ${fields.map(({ place }) => place).join(', ')}`,
    `- ${described(old)}`,
    ...certificatesIn(pem).map((certificate) => `+ ${described(certificate)}`),
  ],

  async rehearse(write, api) {
    await send(write, api, (patch) => patchType.rehearse(patch, api));
    return write;
  },

  perform: (write, api) => send(write, api, (patch) => patchType.perform(patch, api)),

  async happened({ target, fields, old, pem }, api) {
    const object = await fetchTarget(target, api);
    const [fresh] = certificatesIn(pem);
    return fields.every(({ path }) => {
      const stored = unpack(storedAt(object, path)).pem;
      return fresh !== undefined && holds(stored, fresh) && !holds(stored, old);
    });
  },
};
