import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

/** No eval, no WebAssembly and no connection. The report and its figures carry their own styles. */
export const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  // A large workbook is unzipped in workers that its reader makes from blobs. They inherit this policy.
  "worker-src 'self' blob:",
  "style-src 'self' 'unsafe-inline'",
  "img-src data:",
  "form-action 'none'",
  "base-uri 'none'",
].join("; ");

const TYPES = { html: "text/html", css: "text/css", js: "text/javascript" };

/** Serves `files`, a Map from names to contents, on loopback. Port 0 picks a free one. */
export async function serveFiles(files, { port = 0, policy = POLICY } = {}) {
  const server = createServer((request, response) => {
    const name = request.url.split("?")[0].slice(1) || "index.html";
    if (!files.has(name)) return response.writeHead(404).end();
    const type = `${TYPES[name.split(".").at(-1)]}; charset=utf-8`;
    response.writeHead(200, { "Content-Type": type, "Content-Security-Policy": policy }).end(files.get(name));
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/`, close: () => server.close() };
}

/** The playground's four files, with the built package bundled into its scripts. */
export function buildPlayground() {
  const path = (name) => fileURLToPath(new URL(name, import.meta.url));
  const settings = { bundle: true, format: "esm", write: false, tsconfigRaw: {} };
  const bundle = (name) => buildSync({ entryPoints: [path(name)], ...settings }).outputFiles[0].text;
  return new Map([
    ["index.html", readFileSync(path("index.html"))],
    ["style.css", readFileSync(path("style.css"))],
    ["page.js", bundle("page.ts")],
    ["worker.js", bundle("worker.ts")],
  ]);
}
