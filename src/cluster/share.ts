type Fields = Record<string, unknown>;

/**
 * Makes a new value use the parts of an older one wherever they are equal, and returns the older one
 * if all are. Replicas differ in little but their names, so this keeps a workload's spec in memory once.
 */
export function share<T>(value: T, older: unknown): T {
  if (!isFields(value) || !isFields(older)) return value;
  if (value === older || Array.isArray(value) !== Array.isArray(older)) return value;

  const fields: Fields = value;
  const keys = Object.keys(fields);
  const olderKeys = Object.keys(older);
  let isEqual = keys.length === olderKeys.length;
  for (let at = 0; at < keys.length; at++) {
    const key = keys[at] as string;
    const hasSameKey = key === olderKeys[at];
    const part = hasSameKey || Object.hasOwn(older, key) ? older[key] : undefined;
    const isShared = share(fields[key], part) === part;
    // Equal strings are still two copies, so they are replaced too.
    if (isShared && part !== undefined) fields[key] = part;
    isEqual &&= isShared && hasSameKey;
  }
  return isEqual ? (older as T) : value;
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null;
}
