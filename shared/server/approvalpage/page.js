// Routing and sign-in. The credential is only in memory, so moving between views does not load the page again.

let navigation = new AbortController(); // ends the requests and the polling of a view that has been left

function showView(name) {
  for (const id of ["sign-in", "loading", "problem", "list", "plan"]) $(id).hidden = id !== name;
  $("forget").hidden = $("tabs").hidden = !credential;
  setChildren($("forget"), ...(credential?.name ? ["Sign out ", renderText(credential.name)] : ["Forget key"]));
}

async function openLocation() {
  navigation.abort();
  navigation = new AbortController();
  const { signal } = navigation, { root, id, isHistory } = parseLocation();
  Object.assign($("home"), { href: root, ariaCurrent: !id && !isHistory ? "page" : null });
  Object.assign($("history"), { href: `${root}?status=decided`, ariaCurrent: !id && isHistory ? "page" : null });
  $("confirm").close();
  $("stale").hidden = true;
  showView(credential ? "loading" : "sign-in");
  if (!credential) return $("key").focus();
  try {
    await (id ? openPlan(`${root}/${id}`, signal) : openList(root, isHistory, signal));
  } catch (error) {
    if (signal.aborted) return;
    if (error.status === 401 || error.status === 403) return requestCredential(error.message);
    setChildren($("problem-text"), renderText(error.message));
    showView("problem");
  }
}

function requestCredential(message) {
  credential = undefined;
  setChildren($("key-problem"), renderText(message));
  openLocation();
}

function followLink(event) {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history.pushState(null, "", event.currentTarget.href);
  scrollTo(0, 0);
  openLocation();
}

$("sign-in").onsubmit = (event) => {
  event.preventDefault();
  const token = $("key").value.trim();
  $("key").value = "";
  if (!/^[!-~]+$/.test(token)) return requestCredential("That is not a key. Paste it again, with nothing before or after it.");
  credential = { token };
  setChildren($("key-problem"));
  openLocation();
};
$("issuer-sign-in").onclick = () => signIn.begin(parseLocation().root).catch((error) => requestCredential(error.message));
$("forget").onclick = async () => {
  if (credential.expires_at) await signIn.end(parseLocation().root, credential.token);
  location.reload();
};
$("home").onclick = $("history").onclick = followLink;
$("retry").onclick = $("refresh").onclick = onpopstate = openLocation;
$("filters").onsubmit = (event) => event.preventDefault();
signIn.isEnabled(parseLocation().root).then((isEnabled) => ($("issuer").hidden = !isEnabled));
signIn.complete(parseLocation().root).then((session) => {
  credential = session;
  openLocation();
}, (error) => requestCredential(error.message));
