// Sign-in at the OAuth issuer. It touches no element, and declares one name in the page's module.
// In each method, root is the URL of /approvals. A method that fails rejects with an Error whose message is for the user.
const signIn = (() => {
  // The pending request is all that is ever stored: in this tab alone, and only until the issuer redirects back.
  const storageKey = "codemode sign-in";

  async function fetchJSON(method, url, body) {
    const response = await fetch(url, {
      method, headers: { Accept: "application/json", ...(body && { "Content-Type": "application/json" }) },
      body: JSON.stringify(body), cache: "no-store", redirect: "error",
    }).catch(() => Promise.reject(new Error("The server could not be reached.")));
    const result = await response.json().catch(() => null);
    if (response.ok && result) return result;
    throw new Error(`Sign-in failed: ${result?.error?.message ?? `the server answered ${response.status}`}.`);
  }

  return {
    // Resolves to whether the operator has configured sign-in. It never rejects.
    isEnabled: (root) => fetchJSON("GET", `${root}/sign-in`).then(({ enabled }) => enabled, () => false),

    // Navigates to the issuer, which redirects back to root.
    async begin(root) {
      const { url, state, verifier } = await fetchJSON("POST", `${root}/sign-in`);
      sessionStorage.setItem(storageKey, JSON.stringify({ state, verifier, returnURL: location.href }));
      location.assign(url);
    },

    // Call this once at start-up, before reading location. After the issuer's redirect it restores the URL at which
    // begin was called, and resolves to {token, name, expires_at}. Otherwise it resolves to undefined.
    async complete(root) {
      const query = new URLSearchParams(location.search);
      if (!query.has("state")) return undefined;
      const pending = JSON.parse(sessionStorage.getItem(storageKey));
      sessionStorage.removeItem(storageKey);
      history.replaceState(null, "", pending?.returnURL ?? root);
      // Anyone can link to this page, so nothing in the query is shown unless its state matches.
      if (pending?.state !== query.get("state")) throw new Error("Sign-in failed: it was not started in this tab, or has already been used.");
      if (query.has("error")) throw new Error(`The issuer refused the sign-in: ${query.get("error_description") ?? query.get("error")}`);
      return fetchJSON("POST", `${root}/session`, { code: query.get("code"), state: pending.state, verifier: pending.verifier });
    },

    // Revokes a session's token. It never rejects: the caller discards the only copy of the token anyway.
    end: (root, token) => fetch(`${root}/session`, { method: "DELETE", headers: { Authorization: `Bearer ${token}` } }).catch(() => {}),
  };
})();
