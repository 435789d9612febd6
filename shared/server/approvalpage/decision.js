// The confirmation dialog, and the request that records a decision.

const maxReasonBytes = 2000; // the server's limit

// The decisions whose result is not known yet, by plan URL: {noun, state}, where state is "sending" or "unconfirmed".
// They outlive the plan's view, since leaving it does not stop a request.
const submissions = new Map();

function openConfirmation(decision) {
  const view = planView, { plan } = view;
  const isApproval = decision === "approve", deletionCount = countDeletions(plan);
  const coverage = plan.divisible && plan.count > 1 ? "these writes, or any part of them, even after one fails" : "the writes in this plan";
  $("question").textContent = `${isApproval ? "Approve" : "Deny"} ${plan.count > 1 ? "all " : ""}${formatCount(plan.count, "write")}?`;
  $("consequence").textContent = isApproval
    ? `The agent can then send ${coverage}, and no others. A decision is final.`
    : "The run ends, and the agent is given your reason. A decision is final.";
  setChildren($("warnings"), ...(isApproval ? listWarnings(view) : []).map(({ tone, text }) => createNotice(tone, text)));
  $("consent").hidden = $("sure").checked = !isApproval;
  $("sure-text").textContent = deletionCount ? `I have reviewed the plan and its ${formatCount(deletionCount, "deletion")}` : "I have reviewed the plan";
  $("send").textContent = isApproval ? "Approve" : "Deny";
  $("send").className = isApproval && deletionCount ? "destructive" : "primary";
  $("decision").onsubmit = (event) => {
    event.preventDefault();
    sendDecision(view, decision);
  };
  validateDecision();
  $("confirm").showModal();
}

function validateDecision() {
  const excessBytes = new TextEncoder().encode($("reason").value.trim()).length - maxReasonBytes;
  $("reason-error").textContent = excessBytes > 0 ? `The reason is ${formatCount(excessBytes, "byte")} over the limit of ${formatNumber(maxReasonBytes)}.` : "";
  $("send").disabled = excessBytes > 0 || !$("sure").checked;
}

async function sendDecision(view, decision) {
  const submission = { noun: decision === "approve" ? "approval" : "denial", state: "sending" };
  submissions.set(view.url, submission);
  setChildren($("decision-error"));
  renderSummary(view);
  let record, refusal;
  try {
    record = await requestJSON(view.url, { body: { decision, reason: $("reason").value.trim().toWellFormed() || undefined } });
  } catch (error) {
    if (error.status >= 400 && error.status < 500) refusal = error;
  }
  if (record || refusal) submissions.delete(view.url);
  else submission.state = "unconfirmed";

  const currentView = planView; // the user may have left the plan, and opened it again
  if (currentView.url !== view.url || currentView.signal.aborted) return;
  if (refusal?.status === 401) return requestCredential(`Your ${submission.noun} was not recorded. ${refusal.message}`);
  if (refusal) setChildren($("decision-error"), `Your ${submission.noun} was not recorded. `, renderText(refusal.message));
  if (record) currentView.plan = { ...currentView.plan, ...record };
  renderSummary(currentView);
  await runUpdate(currentView.signal, () => reloadPlan(currentView));
}

$("approve").onclick = () => openConfirmation("approve");
$("deny").onclick = () => openConfirmation("deny");
$("decision").oninput = validateDecision;
$("cancel").onclick = () => $("confirm").close();
