/** The API server answered, and said no. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** No answer came. A write may or may not have happened. */
export class Unreachable extends Error {}

/** Trouble that says nothing about the request, such as a restart, throttling or an expired token. */
export function mayPass(error: unknown): boolean {
  const isServerFault = error instanceof ApiError && error.status >= 500;
  return error instanceof Unreachable || isServerFault || hasStatus(error, 401, 429);
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}
