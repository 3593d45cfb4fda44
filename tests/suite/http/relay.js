// Stands between the browser and Tally, and fails as networks and servers do.

import { once } from "node:events";
import { createServer, request } from "node:http";

export async function startRelay(target) {
  const passing = new Map();
  const server = createServer((asked, reply) => {
    const fault = asked.url.includes("/v1/") && relay.fault?.(asked.url);
    if (fault === "down") return asked.socket.destroy();
    if (typeof fault === "number") return reply.writeHead(fault).end();
    if (fault) return reply.end(JSON.stringify(fault));
    const onward = request(new URL(asked.url, target), { method: asked.method, headers: asked.headers }, (answer) => {
      passing.set(reply, answer);
      answer.pipe(reply.writeHead(answer.statusCode, answer.headers));
    });
    reply.on("close", () => {
      passing.delete(reply);
      onward.destroy();
    });
    asked.pipe(onward.on("error", () => reply.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const relay = {
    url: `http://127.0.0.1:${server.address().port}${new URL(target).pathname}`,
    /** From the path of a call to "down", a status, a body, or nothing if it is to pass. */
    fault: undefined,
    cut: () => passing.forEach((_, reply) => reply.destroy()),
    freeze: () => passing.forEach((answer, reply) => answer.unpipe(reply)),
    close: () => server.close().closeAllConnections(),
  };
  return relay;
}
