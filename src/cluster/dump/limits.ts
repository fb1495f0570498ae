export const MIB = 1024 * 1024;

/** etcd stores at most 1.5 MiB an object by default; indentation and escapes multiply that. */
export const MAX_OBJECT_CHARS = 32 * MIB;

/** The deepest real objects, CRD schemas and their managed fields, nest about 50 levels. */
export const MAX_DEPTH = 200;

/** How much YAML aliases may enlarge a document, so that the work stays in line with the input. */
export const MAX_ALIAS_GROWTH = 100;

/** Kubernetes' limit of 150,000 pods, pretty-printed with managed fields, is about 5 GiB. */
export const MAX_DUMP_BYTES = 16 * 1024 * MIB;
