import type { Family } from '../blocker.ts';

export const deletions: Family = {
  detectors: [],
  explainers: [],
};
