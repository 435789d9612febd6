// The view of one plan: loads it, and keeps it up to date.

// {url, signal, plan, writes, isLoaded}. plan has the members of the first page; isLoaded says that all writes and bodies have arrived.
let planView;

async function openPlan(url, signal) {
  const plan = await requestJSON(url, { signal });
  const isPartial = Boolean(plan.next || plan.writes?.some((write) => write.body_next));
  const view = (planView = { url, signal, plan, writes: plan.writes ?? [], isLoaded: !isPartial });
  $("filters").reset();
  $("decision").reset();
  setChildren($("decision-error"));
  renderSummary(view);
  renderDetails(plan);
  renderWrites(view);
  showView("plan");
  moveFocus($("headline"));
  if (isPartial) {
    view.writes = await fetchAllWrites(url, plan, signal);
    for (const write of view.writes) await completeBody(url, write, signal);
    view.isLoaded = true;
    renderSummary(view);
    renderWrites(view);
  }
  const isActive = () => view.plan.status === "waiting" || ["pending", "running"].includes(view.plan.outcome);
  startPolling(signal, () => (isActive() ? 3 : 30), () => pollPlan(view));
}

const getVersion = ({ status, outcome, next_plan, approved_by }) => JSON.stringify([status, outcome, next_plan, approved_by?.length]);

async function pollPlan(view) {
  const record = await requestJSON(`${view.url}?only=record`, { signal: view.signal });
  if (getVersion(record) !== getVersion(view.plan)) await reloadPlan(view);
  $("timing").textContent = formatTiming(view.plan);
}

// reloadPlan reads what can change in a plan: its record, and its writes' outcomes.
async function reloadPlan(view) {
  const plan = await requestJSON(view.url, { signal: view.signal });
  if (plan.status === "waiting" && view.plan.status !== "waiting") return; // a decision overtook this response
  const reportedWrites = hasOutcomes(plan) && view.isLoaded ? await fetchAllWrites(view.url, plan, view.signal) : [];
  reportedWrites.forEach(({ outcome, status, error }, index) => Object.assign(view.writes[index], { outcome, status, error }));
  view.plan = plan;
  renderSummary(view);
  if (reportedWrites.length) renderWrites(view);
}

function renderSummary(view) {
  const { plan } = view, isOpen = plan.status === "waiting" && submissions.get(view.url)?.state !== "sending";
  setChildren($("state"), renderState(view));
  setChildren($("headline"), ...renderHeadline(plan));
  $("timing").textContent = formatTiming(plan);
  setChildren($("notices"), ...renderNotices(view));
  $("actions").hidden = !isOpen;
  $("deny").disabled = Boolean(plan.cannot_deny);
  $("deny").title = plan.cannot_deny ?? "";
  $("approve").disabled = Boolean(plan.cannot_approve) || !view.isLoaded || view.writes.length < plan.count; // all that is approved must be readable
  $("approve").textContent = view.isLoaded ? "Approve…" : "Loading writes…";
  if (isOpen || !$("confirm").open) return;
  $("confirm").close();
  revealState();
}

function revealState() {
  scrollTo(0, 0);
  moveFocus($("state"));
}

function renderDetails(plan) {
  const createSection = (title, text, syntax, isOpen) =>
    text && createDisclosure([title], () => [renderBlock(text, syntax, { maxLines: isOpen ? 6 : 200 })], isOpen);
  const facts = [
    ["Requester", plan.subject], ["Credential", plan.credential], ["Workspace", plan.workspace], ["Data read", formatTime(plan.read_at)],
    ["Expires", formatTime(plan.expires_at)], ["Decided", plan.decided_at && formatTime(plan.decided_at)], ["Run", plan.run], ["Plan", plan.id], ["Hash", plan.plan_hash],
  ];
  setChildren($("details"),
    createSection("Result of the preview", plan.result !== undefined && plan.result !== null && formatValue(plan.result), syntaxes.writtenValue, true),
    createSection("Logs of the preview", plan.logs?.join("\n"), syntaxes.log),
    createSection("Program", plan.program?.trimEnd().replaceAll("\r\n", "\n"), syntaxes.program),
    createDisclosure(["Details"], () => [renderTerms(facts)]));
}
