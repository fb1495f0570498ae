import type { Family } from '../blocker.ts';

export const drains: Family = {
  detectors: [],
  explainers: [],
};
