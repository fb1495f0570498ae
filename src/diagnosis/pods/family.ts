import type { Family } from '../blocker.ts';

export const pods: Family = {
  detectors: [],
  explainers: [],
};
