import type { Family } from '../blocker.ts';

export const machines: Family = {
  detectors: [],
  explainers: [],
};
