// `graphlathe serve`: the playground and the manual, from the package's copy of the site.
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { parseArgs } from "node:util";

import sirv from "sirv";

const LOOPBACK = "127.0.0.1";
// Not a port that other tools use, since the site's service worker would answer in their place.
const DEFAULT_PORT = "7284";

function portOf(args: string[]): number {
  const { port } = parseArgs({ args, options: { port: { type: "string", default: DEFAULT_PORT } } }).values;
  if (!/^\d+$/.test(port) || Number(port) > 65535) throw new Error("--port takes a number from 0 to 65535");
  return Number(port);
}

/** Starts serving the folder `site`, as the command's `args` say, and returns the address. */
export async function serve(site: string, args: string[]): Promise<string> {
  const port = portOf(args);
  // It lists the files now, and looks addresses up in that list: none of them becomes a path.
  const respond = sirv(site, { etag: true, maxAge: 0 });
  const server = createServer((request, response) => {
    // sirv throws on a range that ends before it starts, and the site needs none.
    delete request.headers.range;
    if (request.url === "/docs") response.writeHead(302, { location: "/docs/" }).end();
    else respond(request, response);
  });
  await once(server.listen(port, LOOPBACK), "listening");
  return `http://${LOOPBACK}:${String((server.address() as AddressInfo).port)}/`;
}
