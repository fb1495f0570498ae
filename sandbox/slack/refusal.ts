/** An answer of `ok: false`, with Slack's error code. */
export class Refusal extends Error {
  constructor(
    readonly code: string,
    readonly details: string[] = [],
    readonly extra: Record<string, unknown> = {},
  ) {
    super([code, ...details].join(': '));
  }
}

export function refuse(code: string, ...details: string[]): never {
  throw new Refusal(code, details);
}

export function refuseProblems(code: string, problems: string[]): void {
  if (problems.length > 0) throw new Refusal(code, problems);
}
