import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import http from "node:http";
import { test } from "node:test";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { listen, startDev } from "./servers.mjs";

// The suite sends no credential, so it talks to a relay that adds the key and changes nothing else.
const relay = http.createServer((request, response) => {
  const headers = [...request.rawHeaders, "Authorization", `Bearer ${dev.key}`];
  request.pipe(http.request(dev.url, { method: request.method, headers }, (answer) => {
    answer.pipe(response.writeHead(answer.statusCode, answer.rawHeaders));
  }));
});
const origin = await listen(relay);

const dev = await startDev({ CODEMODE_ALLOWED_ORIGINS: origin });

// The other scenarios need resources, prompts, sessions or the suite's own fixture tools.
const scenarios = {
  "2025-06-18": ["server-initialize", "ping", "tools-list"],
  "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
  "2026-07-28": ["server-stateless", "tools-list", "caching", "http-header-validation", "dns-rebinding-protection"],
};
for (const [revision, names] of Object.entries(scenarios))
  for (const name of names)
    test(`${name} in ${revision}`, async (t) => {
      const { stdout } = await promisify(execFile)("node_modules/.bin/conformance", [
        "server", "--url", `${origin}/mcp/code`, "--scenario", name, "--spec-version", revision, "--expected-failures", "expected-failures.yaml",
      ]).catch((error) => assert.fail(error.stdout + error.stderr));
      t.diagnostic(stdout.match(/Passed: [1-9].*/)[0]);
    });

test("the TypeScript SDK's client searches and executes", async () => {
  const client = new Client({ name: "conformance", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(dev.url), { requestInit: { headers: { Authorization: `Bearer ${dev.key}` } } }));
  assert.deepEqual((await client.listTools()).tools.map((tool) => tool.name), ["execute", "search"]);

  const found = await client.callTool({ name: "search", arguments: { query: "list batches" } });
  assert.match(found.content[0].text, /^GET \/batches /);

  const execute = (code) => client.callTool({ name: "execute", arguments: { code } });
  const ran = await execute("return (await request({path: '/batches', query: {limit: 3}})).data.length");
  assert.deepEqual(JSON.parse(ran.content[0].text), { result: 3, requests: 1 });
  assert.equal((await execute("throw 1")).isError, true);
  await client.close();
});
