// The TypeScript SDK's client signs in through oidc-provider, knowing nothing but the MCP URL.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import http from "node:http";
import { test } from "node:test";
import { promisify } from "node:util";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import Provider from "oidc-provider";
import { listen, startDev } from "./servers.mjs";

// The audience must be set before dev has a port, so clients reach it through a relay.
const relay = http.createServer((request, response) => {
  request.pipe(http.request(new URL(request.url, dev.url), { method: request.method, headers: request.headers }, (answer) => {
    answer.pipe(response.writeHead(answer.statusCode, answer.rawHeaders));
  }));
});
const origin = await listen(relay);
const mcpURL = `${origin}/mcp/code`;
const callback = `${origin}/callback`;

const scopes = ["batches:read", "batches:write", "glossaries:read", "glossaries:write"];
const issuerServer = http.createServer();
const issuer = await listen(issuerServer);
issuerServer.on("request", new Provider(issuer, {
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  scopes: ["openid", "offline_access", ...scopes],
  features: {
    registration: { enabled: true },
    resourceIndicators: { getResourceServerInfo: () => ({ scope: scopes.join(" "), accessTokenFormat: "jwt" }) },
  },
}).callback());

const dev = await startDev({ CODEMODE_PUBLIC_URL: origin, CODEMODE_OAUTH_ISSUER: issuer, CODEMODE_OAUTH_AUDIENCE: mcpURL });

// browse plays a person who signs in and consents on the issuer's own pages. It returns the authorization code.
async function browse(url, login) {
  const cookies = new Map();
  let body;
  for (let pages = 0; pages < 10; pages++) {
    if (url.href.startsWith(callback)) return url.searchParams.get("code") ?? assert.fail(url.search);
    const response = await fetch(url, { method: body ? "POST" : "GET", body, redirect: "manual", headers: { cookie: [...cookies.values()].join("; ") } });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
    const page = await response.text();
    if (response.headers.has("location")) [url, body] = [new URL(response.headers.get("location"), url), undefined];
    else body = new URLSearchParams({ prompt: page.match(/name="prompt" value="(\w+)"/)?.[1] ?? assert.fail(page), login, password: "any" });
  }
  assert.fail("the sign-in did not end");
}

async function signIn(url, login) {
  const saved = {};
  const authProvider = {
    redirectUrl: callback,
    clientMetadata: { client_name: "conformance", redirect_uris: [callback], token_endpoint_auth_method: "none" },
    clientInformation: () => saved.client,
    saveClientInformation: (client) => { saved.client = client; },
    tokens: () => saved.tokens,
    saveTokens: (tokens) => { saved.tokens = tokens; },
    codeVerifier: () => saved.verifier,
    saveCodeVerifier: (verifier) => { saved.verifier = verifier; },
    redirectToAuthorization: (page) => { saved.page = page; },
  };
  const transport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });
  const client = new Client({ name: "conformance", version: "1" });
  const first = transport();
  await assert.rejects(client.connect(first), UnauthorizedError);
  assert.equal(saved.page.searchParams.get("resource"), url);
  await first.finishAuth(await browse(saved.page, login));
  await client.connect(transport());
  const execute = async (code) => JSON.parse((await client.callTool({ name: "execute", arguments: { code } })).content[0].text);
  return { execute, token: saved.tokens.access_token, close: () => client.close() };
}

async function smoke(token) {
  const { stdout } = await promisify(execFile)("./codemode", ["smoke", "--oauth", "--json", "--url", mcpURL], { env: { ...process.env, CODEMODE_KEY: token } });
  return Object.fromEntries(JSON.parse(stdout).map((check) => [check.check, check.detail]));
}

const read = "return (await request({path: '/batches', query: {limit: 3}})).data.length";
const write = "return (await request({method: 'POST', path: '/glossaries', body: {name: 'Tea', source_language: 'en', target_language: 'de'}})).name";

test("a person signs in and runs programs", async () => {
  const user = await signIn(mcpURL, "erin");
  assert.equal((await user.execute(read)).result, 3);
  assert.equal((await user.execute(write)).result, "Tea");
  const checks = await smoke(user.token);
  assert.match(checks.clients, /ChatGPT.* can sign in with the URL alone$/);
  assert.match(checks.token, /the subject "erin".* batches:write/);
  await user.close();
});

test("a person who signs in for the read-only route is granted only reading", async () => {
  const user = await signIn(`${mcpURL}/readonly`, "finn");
  assert.equal((await user.execute(read)).result, 3);
  assert.equal((await user.execute(write)).error.code, "read_only");
  assert.match((await smoke(user.token)).token, /the scopes batches:read, glossaries:read, for reads alone$/);
  await user.close();
});
