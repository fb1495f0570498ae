import { z } from 'zod';
import { DAY } from '../../text/duration.ts';
import type { Probe } from '../source.ts';

const configuration = z.object({ issuer: z.string() });

/** The issuer of service-account tokens, which every service account may read. */
export const clusterIssuer: Probe<string> = {
  key: 'cluster-issuer',
  freshForMs: DAY,
  run: async (api) =>
    configuration.parse(await api.get('/.well-known/openid-configuration')).issuer,
};
