function numbersOf(version: string): number[] {
  return /^v?(\d+)\.(\d+)\.(\d+)/.exec(version)?.slice(1).map(Number) ?? [];
}

/** Compares releases such as `v1.28.11+rke2r1`. A version that cannot be read is not older. */
export function isOlder(version: string, than: string): boolean {
  const other = numbersOf(than);
  const differences = numbersOf(version).map((part, at) => part - (other[at] ?? 0));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}
