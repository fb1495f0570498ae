/** The latest of some timestamps, or undefined when none is known. */
export function latest(times: readonly (string | undefined)[]): string | undefined {
  let newest: string | undefined;
  for (const time of times) {
    if (time && Date.parse(time) > (newest ? Date.parse(newest) : 0)) newest = time;
  }
  return newest;
}
