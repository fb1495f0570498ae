import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { onTestFinished } from 'vitest';

/** How a TLS client hello, which is not encrypted, offers HTTP/2 and then HTTP/1.1. */
const OFFERS_HTTP2 = '\x02h2\x08http/1.1';

/** For one test: passes bytes on to a sandbox server, as a load balancer does that leaves TLS alone. */
export async function startRelay(origin) {
  const links = [];

  function carry(client) {
    const server = connect(Number(new URL(origin).port), '127.0.0.1');
    const link = { client, server, offersHttp2: false };
    links.push(link);
    client.once('data', (hello) => (link.offersHttp2 = hello.includes(OFFERS_HTTP2)));
    client.on('error', () => server.destroy()).pipe(server);
    server.on('error', () => client.destroy()).pipe(client);
  }

  function cut() {
    for (const { client, server } of links) {
      client.destroy();
      server.destroy();
    }
  }

  const relay = createServer(carry);
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    relay.close();
    cut();
  });
  const http2Links = () => links.filter(({ offersHttp2 }) => offersHttp2);

  return {
    url: `https://127.0.0.1:${relay.address().port}`,
    carry,
    cut,
    opened: () => links.length,
    offeringHttp2: () => http2Links().length,
    /** The connections stay open, and carry nothing more. */
    silenceHttp2() {
      for (const { client, server } of http2Links()) server.unpipe(client);
    },
  };
}
