import { spawn } from "node:child_process";
import { once } from "node:events";
import readline from "node:readline";
import { after } from "node:test";

// startDev runs codemode dev until the tests end, and returns what it prints of itself.
export async function startDev(settings) {
  const server = spawn("./codemode", ["dev", "--addr", "127.0.0.1:0", "--json"], {
    env: { ...process.env, ...settings },
    stdio: ["ignore", "pipe", "ignore"],
  });
  after(() => server.kill());
  return JSON.parse((await once(readline.createInterface(server.stdout), "line"))[0]);
}

// listen serves on loopback until the tests end, and returns the origin.
export async function listen(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
