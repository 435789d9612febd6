// Requests to the approver's JSON API.

const requestTimeoutSeconds = 20;

// The credential is kept only in memory: {token}, with name and expires_at if it is a session from signIn.
let credential;

// parseLocation allows for a path prefix before /approvals.
function parseLocation() {
  const [, root, id] = location.pathname.match(/^(.*\/approvals)(?:\/(.*?))?\/?$/);
  return { root: location.origin + root, id, isHistory: new URLSearchParams(location.search).get("status") === "decided" };
}

const getPlanURL = (id) => `${parseLocation().root}/${encodeURIComponent(id)}`;

// parseJSON keeps the source text of each number that a double would print differently.
function parseJSON(text) {
  return JSON.parse(text, (_, value, context) => (typeof value === "number" && String(value) !== context.source ? JSON.rawJSON(context.source) : value));
}

// requestJSON sends a POST if there is a body. Its error has a message for the user, and a status if the server answered.
async function requestJSON(url, { signal, body }) {
  if (!JSON.rawJSON) throw new Error("This browser is too old to show long numbers exactly. Update it, or use codemode approvals.");
  const timeout = AbortSignal.timeout(requestTimeoutSeconds * 1000);
  let response, text;
  try {
    response = await fetch(url, {
      method: body ? "POST" : "GET",
      headers: { Accept: "application/json", Authorization: `Bearer ${credential.token}`, ...(body && { "Content-Type": "application/json" }) },
      body: JSON.stringify(body), cache: "no-store", redirect: "error", signal: AbortSignal.any([timeout, signal].filter(Boolean)),
    });
    text = await response.text();
  } catch {
    throw new Error(timeout.aborted ? `The server did not answer within ${requestTimeoutSeconds} seconds.` : "The server could not be reached.");
  }
  signal?.throwIfAborted();
  const result = await Promise.try(parseJSON, text).catch(() => null);
  if (response.ok && result) return result;
  throw Object.assign(new Error(formatSentence(result?.error?.message || `the server answered ${response.status}`)), { status: response.status });
}

// fetchAllWrites returns the writes of firstPage and of the pages that follow it.
async function fetchAllWrites(url, firstPage, signal) {
  let { writes = [], next } = firstPage;
  while (next) {
    const page = await requestJSON(`${url}?from=${next}`, { signal });
    [writes, next] = [writes.concat(page.writes), page.next];
  }
  return writes;
}

// completeBody appends the remaining chunks to a write's body.
async function completeBody(url, write, signal) {
  const member = write.body_base64 ? "body_base64" : "body";
  while (write.body_next) {
    const chunk = await requestJSON(`${url}?write=${write.number}&from=${write.body_next}`, { signal });
    write[member] += chunk[member];
    write.body_next = chunk.body_next;
  }
}

// startPolling calls update every getIntervalSeconds() while the tab is visible, and when it becomes visible, until signal aborts.
async function startPolling(signal, getIntervalSeconds, update) {
  let wake;
  document.addEventListener("visibilitychange", () => wake(), { signal });
  while (true) {
    await new Promise((resolve) => setTimeout((wake = resolve), getIntervalSeconds() * 1000));
    if (signal.aborted) return;
    if (!document.hidden) await runUpdate(signal, update);
  }
}

// runUpdate shows a warning from a failed update until one succeeds.
async function runUpdate(signal, update) {
  try {
    await update();
    $("stale").hidden = true;
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401) return requestCredential(error.message);
    setChildren($("stale"), renderText(error.message), " This page may be out of date.");
    $("stale").hidden = false;
  }
}
