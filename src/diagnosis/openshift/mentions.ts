/** Whether a controller's message has a name as a word of its own. */
export function mentions(message: string | undefined, name: string): boolean {
  return (message ?? '').split(/[^\w.-]+|\.(?:\s|$)/).includes(name);
}
