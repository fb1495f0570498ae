// Receives the same four lists, and throws the bytes away: what the API server alone costs.
import { once } from 'node:events';
import { get } from 'node:https';

const { SERVER, CA, TOKEN } = process.env;
const options = { ca: CA, headers: { authorization: `Bearer ${TOKEN}` } };
let bytes = 0;
await Promise.all(
  ['api/v1/pods', 'api/v1/nodes', 'apis/apps/v1/deployments', 'apis/apps/v1/replicasets'].map(
    async (path) => {
      const [response] = await once(get(`${SERVER}/${path}`, options), 'response');
      if (response.statusCode !== 200) throw new Error(`${path}: ${response.statusCode}`);
      for await (const chunk of response) bytes += chunk.length;
    },
  ),
);
console.log(bytes);
