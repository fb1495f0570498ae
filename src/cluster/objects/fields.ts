/**
 * The parts that object schemas are built from. A schema names only the fields that diagnosis
 * uses, so parsing an object also trims it. Go writes an unset field as absent or as null, and
 * these parts treat the two alike.
 */
import { z } from 'zod';

type Optional<S extends z.ZodType> = z.ZodCatch<z.ZodOptional<S>>;

// Shared by every object that has none, which is most of them.
const NO_ITEMS: never[] = [];
const NO_ENTRIES: Record<string, string> = {};
Object.freeze(NO_ITEMS);
Object.freeze(NO_ENTRIES);

export function optional<S extends z.ZodType>(schema: S): Optional<S> {
  return schema.optional().catch(undefined);
}

export function listOf<T>(item: z.ZodType<T>): z.ZodType<readonly T[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => (items?.length ? items : NO_ITEMS));
}

/** A nested object that reads as empty when absent, such as the `status` of a new object. */
export function section<S extends z.ZodRawShape>(shape: S): z.ZodType<z.output<z.ZodObject<S>>> {
  return z.preprocess((value) => value ?? NO_ENTRIES, z.object(shape));
}

export const text = optional(z.string());
export const count = optional(z.number());
export const flag = optional(z.boolean());
export const intOrPercent = optional(z.union([z.number(), z.string()]));
export const texts = listOf(z.string());

/** Whether a field is set, for fields whose content is not needed or must not be kept. */
export const present = z
  .unknown()
  .optional()
  .transform((value) => value !== undefined && value !== null);

/** Labels, selectors and resource lists. YAML reads an unquoted `cpu: 2` as a number. `z.coerce` does not compile. */
export const textMap: z.ZodType<Readonly<Record<string, string>>> = z
  .record(z.string(), z.union([z.string(), z.unknown().transform(String)]))
  .nullish()
  .transform((entries) => entries ?? NO_ENTRIES);

/** A custom resource stores `8` and `"8"` as written, and a patch must name the old value exactly. */
export const writtenQuantities = z.record(z.string(), z.union([z.string(), z.number()]));

const condition = z.object({
  type: z.string(),
  status: text,
  reason: text,
  message: text,
  lastTransitionTime: text,
});
export type Condition = z.output<typeof condition>;
export const conditions = listOf(condition);

export const requirement = z.object({ key: z.string(), operator: z.string(), values: texts });
export type Requirement = z.output<typeof requirement>;

export const labelSelector = z.object({
  matchLabels: textMap,
  matchExpressions: listOf(requirement),
});
export type LabelSelector = z.output<typeof labelSelector>;

const nodeSelectorTerm = z.object({
  matchExpressions: listOf(requirement),
  matchFields: listOf(requirement),
});
export type NodeSelectorTerm = z.output<typeof nodeSelectorTerm>;

export const nodeSelector = z.object({ nodeSelectorTerms: listOf(nodeSelectorTerm) });

export const taint = z.object({
  key: z.string(),
  value: text,
  effect: z.string(),
  timeAdded: text,
});
export type Taint = z.output<typeof taint>;
