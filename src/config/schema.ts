import { z } from 'zod';
import { severity } from '../playbooks/schema.ts';
import { playbookSettings } from '../playbooks/settings.ts';
import { clusterAccess } from '../cluster/api/settings.ts';
import { duration } from '../text/yaml-file.ts';

/** People write one value, a list, or values separated by commas. */
function oneOrMore<T>(item: z.ZodType<T, string>): z.ZodType<T[]> {
  const split = (value: unknown): unknown =>
    typeof value === 'string' ? value.split(/[\s,]+/).filter(Boolean) : value;
  return z.preprocess(split, z.array(item));
}

const person = z
  .string()
  .regex(
    /^[UWS][A-Z\d_]+$/,
    'must be a Slack user ID (U…) or user-group ID (S…), not a name. Use "Copy member ID" in the profile.',
  );
export const people = oneOrMore(person);

export const channel = z
  .string()
  .trim()
  .regex(
    /^#?[^\s#]+$/,
    'must be a channel ID (C…) or a name. Put "#name" in quotes, or YAML reads it as a comment.',
  );

const name = z
  .string()
  .regex(
    /^[A-Za-z\d][\w.-]{0,62}$/,
    'must be up to 63 letters, digits, dots, dashes and underscores.',
  );

const patterns = oneOrMore(z.string()).optional();

/** YAML reads `1.10` as 1.1, and nothing as null. Neither would ever match. */
const labelValue = z.union([z.string(), z.boolean(), z.int()]).pipe(z.coerce.string());

const matchers = z.strictObject({
  cluster: patterns.describe('Cluster names. `*` stands for any text.'),
  namespace: patterns.describe('Every namespace that the incident touches must be among these.'),
  playbook: patterns.describe('The playbook of the root cause.'),
  severity: oneOrMore(severity).optional().describe('`critical`, `warning` or `info`.'),
  labels: z
    .record(z.string(), labelValue)
    .optional()
    .describe('Labels of the objects in the chain, or of their namespaces.'),
});
export type Matchers = z.output<typeof matchers>;

const audience = {
  channel: channel.optional().describe('Where cards are posted.'),
  approvers: people
    .optional()
    .describe('Users and user groups who may approve, deny, acknowledge and silence.'),
  mention: people.optional().describe('Who is mentioned on a new card and in reminders.'),
  remindAfter: duration
    .optional()
    .describe('When an unacknowledged critical incident reminds. Default 15m.'),
  escalateAfter: duration.optional().describe('When it escalates. Default 30m.'),
  escalateTo: people
    .optional()
    .describe('Who is mentioned then. They may acknowledge, but not approve.'),
};

const endpoint = z.string().regex(/^.+:\d+$/, 'must be host:port.');

const redis = z.strictObject({
  sentinel: z
    .strictObject({
      name: z.string().describe('The name of the master.'),
      nodes: z.array(endpoint).min(1).describe('The sentinels, as host:port.'),
    })
    .optional()
    .describe(
      'Find the master through Sentinel. `REDIS_URL` still gives credentials, database and TLS.',
    ),
  cluster: z.boolean().default(false).describe('`REDIS_URL` is a node of a Redis Cluster.'),
  caFile: z
    .string()
    .optional()
    .describe('The CA that signed the certificate of a `rediss://` server.'),
  prefix: name
    .default('unstick')
    .describe('Starts every key, so that installations can share a Redis.'),
});
export type RedisSettings = z.output<typeof redis>;

const remedies = z.strictObject({
  enabled: z.boolean().default(true).describe('False makes the bot read-only.'),
  disabled: oneOrMore(z.string()).default([]).describe('Remedies that are never offered.'),
  hourlyCap: z
    .int()
    .positive()
    .default(10)
    .describe('The most remedies that run in one cluster in an hour.'),
});
export type RemedyPolicy = z.output<typeof remedies>;

const link = z.strictObject({
  title: z.string().max(40).describe('The text of the link.'),
  url: z
    .string()
    .regex(/^https?:\/\//, 'must start with https://.')
    .describe(
      'May use `{{ }}` with `cluster`, `kind`, `ns`, `name`, `workload`, `since` and `sinceMs`.',
    ),
  playbooks: patterns.describe('Show the link only on cards of these playbooks.'),
});
export type LinkTemplate = z.output<typeof link>;

function uniqueNames(items: { name: string }[], context: z.RefinementCtx): void {
  items.forEach(({ name }, at) => {
    if (items.findIndex((other) => other.name === name) === at) return;
    context.addIssue({
      code: 'custom',
      path: [at, 'name'],
      message: 'is used twice. Give each its own.',
    });
  });
}

export const DEFAULT_ROUTE = 'default';

const route = z.strictObject({
  name: name.refine(
    (given) => given !== DEFAULT_ROUTE,
    'is taken by the top-level settings. Choose another.',
  ),
  match: matchers.describe('All of these must hold.'),
  ...audience,
});

export const configFile = z.strictObject({
  ...audience,
  every: duration.optional().describe('How often each cluster is checked. Default 15s.'),
  stuckAfter: duration.optional().describe("Replaces every playbook's waiting time."),
  clusters: z
    .array(clusterAccess.extend({ name: name.describe('Shown on cards, and used in Redis.') }))
    .superRefine(uniqueNames)
    .default([])
    .describe('Without any, the current kubeconfig context.'),
  routes: z
    .array(route)
    .superRefine(uniqueNames)
    .default([])
    .describe('The first that matches applies. What it leaves out comes from the top level.'),
  storm: z
    .int()
    .positive()
    .default(5)
    .describe('More new cards than this in one channel within five minutes go into a digest.'),
  links: z.array(link).max(8).default([]).describe('Dashboards and logs to link from each card.'),
  playbooks: playbookSettings.default({}).describe('Adjusts playbooks, by id.'),
  remedies: remedies.prefault({}),
  redis: redis.prefault({}),
});
export type ConfigFile = z.output<typeof configFile>;
