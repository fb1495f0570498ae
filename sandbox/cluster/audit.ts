import { readFile } from 'node:fs/promises';
import type { Fields } from './objects.ts';
import { USERS, type User } from './users.ts';

const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** These are POSTs, but they only ask a question. */
const REVIEW_GROUPS = ['authentication.k8s.io', 'authorization.k8s.io'];

const AUDITED = USERS.filter((user) => user !== 'sandbox');

export const AUDIT_POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived'],
  rules: [
    { level: 'Request', users: AUDITED, verbs: WRITE_VERBS },
    { level: 'Metadata', users: AUDITED },
  ],
};

export interface AuditedRequest {
  verb: string;
  uri: string;
  /** The plural, with any subresource: `nodes`, `pods/eviction`. Discovery has none. */
  resource: string | undefined;
  namespace: string | undefined;
  name: string | undefined;
  code: number;
  write: boolean;
  dryRun: boolean;
  body: Fields | undefined;
}

/** What the API server itself recorded, oldest first. */
export interface Audit {
  requests(user: User): Promise<AuditedRequest[]>;
  /** Writes that were meant for real, refused ones included. */
  writes(user: User): Promise<AuditedRequest[]>;
  dryRuns(user: User): Promise<AuditedRequest[]>;
}

export function auditIn(file: string): Audit {
  async function requests(user: User): Promise<AuditedRequest[]> {
    const completeLines = (await readFile(file, 'utf8')).split('\n').slice(0, -1);
    const events = completeLines
      .map((line): Fields => JSON.parse(line))
      .filter((event) => event.user.username === user);
    // A watch is logged when it starts, and again when it ends.
    return [...new Map(events.map((event) => [event.auditID, event])).values()].map(requestOf);
  }
  const allWrites = async (user: User): Promise<AuditedRequest[]> =>
    (await requests(user)).filter(({ write }) => write);

  return {
    requests,
    writes: async (user) => (await allWrites(user)).filter(({ dryRun }) => !dryRun),
    dryRuns: async (user) => (await allWrites(user)).filter(({ dryRun }) => dryRun),
  };
}

function requestOf(event: Fields): AuditedRequest {
  const { apiGroup, resource, subresource, namespace, name } = event.objectRef ?? {};
  return {
    verb: event.verb,
    uri: event.requestURI,
    resource: subresource ? `${resource}/${subresource}` : resource,
    namespace,
    name,
    code: event.responseStatus?.code,
    write: WRITE_VERBS.includes(event.verb) && !REVIEW_GROUPS.includes(apiGroup),
    dryRun: isDryRun(event),
    body: event.requestObject,
  };
}

function isDryRun({ verb, requestURI, requestObject }: Fields): boolean {
  // A DELETE that has a body takes its options from there, and ignores the query.
  if (verb.startsWith('delete') && requestObject) return requestObject.dryRun?.length > 0;
  return /[?&]dryRun=All\b/.test(requestURI) || requestObject?.deleteOptions?.dryRun?.length > 0;
}
