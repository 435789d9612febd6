// The list of waiting plans, and the history.

async function openList(root, isHistory, signal) {
  const pollSeconds = 30, url = `${root}?status=${isHistory ? "decided" : "waiting"}`;
  let firstPageJSON, cursor, hasOlderPages = false;

  function appendPage({ approvals, next }) {
    $("plans").append(...approvals.map(renderPlanCard));
    cursor = next;
    $("older").hidden = !next;
    $("none").hidden = Boolean(next) || $("plans").childElementCount > 0;
    $("older-text").textContent = `These are the newest ${formatCount($("plans").childElementCount, "plan")}. There are more.`;
  }

  async function loadFirstPage() {
    const page = await requestJSON(url, { signal }), json = JSON.stringify(page);
    if (json === firstPageJSON || hasOlderPages) return;
    firstPageJSON = json;
    $("plans").replaceChildren();
    appendPage(page);
  }

  async function loadOlderPage() {
    const start = $("plans").childElementCount;
    hasOlderPages = $("show-older").disabled = true;
    appendPage(await requestJSON(`${url}&from=${encodeURIComponent(cursor)}`, { signal }).finally(() => ($("show-older").disabled = false)));
    $("plans").children[start]?.focus();
  }

  await loadFirstPage();
  $("list-title").textContent = isHistory ? "Past plans" : "Waiting plans";
  $("none").textContent = isHistory ? "No plan has been decided yet." : "Nothing is waiting.";
  $("show-older").onclick = () => runUpdate(signal, loadOlderPage);
  showView("list");
  moveFocus($("list-title"));
  startPolling(signal, () => pollSeconds, loadFirstPage);
}

function renderPlanCard(plan) {
  const maxOperations = 3;
  const operations = sortOperations(plan), { tone, label } = getPlanState(plan), names = plan.names ?? [];
  return createLink("card", getPlanURL(plan.id),
    createElement("h2", "", ...renderHeadline(plan)),
    names.length > 0 && createElement("p", "", ...names.flatMap((name, index) => [index > 0 && ", ", renderText(name)]), plan.count > names.length && ", …"),
    ...operations.slice(0, maxOperations).map(renderOperation),
    operations.length > maxOperations && createElement("p", "quiet", `and ${formatCount(operations.length - maxOperations, "more operation")}`),
    createElement("p", "tags",
      plan.status !== "waiting" && createTag(tone, label),
      plan.irreversible > 0 && createTag("danger", `${formatNumber(plan.irreversible)} cannot be undone`),
      !plan.complete && createTag("warn", "incomplete"),
      plan.previous_plan && createTag("neutral", "follows an earlier plan"),
      ...(plan.status === "waiting" ? plan.awaiting ?? [] : []).map(({ groups }) => groups && createTag("warn", "needs ", renderText(groups.join(" or "))))),
    createElement("div", "quiet",
      plan.decided_by && renderDecision(plan.status === "denied" ? "Denied" : "Approved", plan),
      `${formatTiming(plan)} Plan `, createElement("code", "", renderText(plan.id.slice(0, 6)))));
}
