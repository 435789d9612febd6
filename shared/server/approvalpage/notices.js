// What an approver must know about a plan before its writes: its state, its warnings and its rules.

function renderState({ plan, writes, url }) {
  const { tone, label, detail } = getPlanState(plan), submission = submissions.get(url);
  if (plan.status === "waiting" && submission?.state === "sending") {
    return createNotice("warn", createElement("b", "", `Sending your ${submission.noun}…`), " It can no longer be canceled.");
  }
  if (plan.status === "waiting") {
    return submission?.state === "unconfirmed"
      ? createNotice("warn", createElement("b", "", `Your ${submission.noun} is not confirmed.`), " It may still be recorded, and this page will show it. It is safe to send it again.")
      : createTag(tone, label);
  }
  const counts = Object.entries(hasOutcomes(plan) ? writeOutcomes : {})
    .map(([outcome, { label }]) => ({ label, count: writes.filter((write) => write.outcome === outcome).length })).filter(({ count }) => count > 0);
  const hasFailures = writes.some(({ outcome }) => outcome === "failed" || outcome === "unknown");
  return createNotice(tone === "good" && hasFailures ? "warn" : tone,
    createElement("b", "", `${label}.`), detail && ` ${detail}`,
    counts.length > 0 && writes.length === plan.count && createElement("p", "", createElement("b", "", counts.map(({ label, count }) => `${formatNumber(count)} ${label}`).join(", "))),
    plan.outcome_message && createElement("p", "", renderText(formatSentence(plan.outcome_message))),
    ...(plan.approved_by ?? []).filter(({ decided_by }) => plan.status !== "approved" || decided_by !== plan.decided_by).map((approval) => renderDecision("Approved", approval)),
    plan.decided_by && renderDecision(plan.status === "denied" ? "Denied" : "Approved", plan),
    plan.next_plan && createLink("link", getPlanURL(plan.next_plan), "Go to the next plan →"));
}

function renderTextList(texts) {
  const initialCount = 5;
  return texts.length > 0 && createPagedList(texts, initialCount, (text) => createElement("p", "item", renderText(text)));
}

function renderCause(plan) {
  const failures = (plan.failures ?? []).map(({ request, status, message }) => `${decodeTarget(request)} failed${status ? ` with ${status}` : ""}${message ? `: ${message}` : ""}`);
  return (plan.cause || plan.previous_plan) && createNotice("warn",
    createElement("b", "", "This plan follows an earlier one."), plan.cause && createElement("p", "", renderText(formatSentence(plan.cause))),
    renderTextList([...(plan.differences ?? []), ...failures]),
    plan.previous_plan && createLink("link", getPlanURL(plan.previous_plan), "← Go to the previous plan"));
}

function renderRules(plan) {
  const isWaiting = plan.status === "waiting", awaitedNames = new Set(isWaiting ? plan.awaiting?.map(({ name }) => name) : []);
  const renderRule = ({ name, groups, note }) => createElement("p", "item", createElement("b", "", renderText(name)),
    groups && renderText(` ${awaitedNames.has(name) ? "awaits" : "requires"} approval by a member of ${groups.join(" or ")}`), note && renderText(` (${note})`));
  return plan.rules && createNotice("neutral", "Rules that apply:", ...plan.rules.map(renderRule),
    ...(isWaiting ? plan.approved_by ?? [] : []).map((approval) => renderDecision("Approved", approval)));
}

// listWarnings returns the sentences that the plan's view and the confirmation both show.
function listWarnings({ plan, writes }) {
  const largeBodyLength = 100_000;
  const formatWrites = (count) => (count === plan.count ? (count === 1 ? "This write" : `These ${formatCount(count, "write")}`) : formatCount(count, "write"));
  const countWrites = (test) => writes.filter(test).length;
  return [
    ["danger", plan.irreversible, "cannot be undone."],
    ["warn", countWrites((write) => write.by_filter), "may affect records that are not shown here, selected by a filter."],
    ["warn", countWrites((write) => write.unknown && !write.changes), "could not be compared with the current data."],
    ["warn", countWrites((write) => write.unknown && write.changes), "may change more than the fields shown."],
    ["warn", countWrites((write) => (write.body ?? write.body_base64)?.length > largeBodyLength), "will send a body of over 100 KB, which is collapsed until you expand it."],
    ["neutral", countWrites((write) => write.conditional), "will be sent only for some responses to earlier writes."],
  ].filter(([, count]) => count > 0).map(([tone, count, text]) => ({ tone, text: `${formatWrites(count)} ${text}` }));
}

function renderNotices(view) {
  const { plan } = view, isWaiting = plan.status === "waiting";
  return [
    renderCause(plan),
    renderRules(plan),
    isWaiting && plan.cannot_approve && createNotice("neutral", createElement("b", "", "You cannot approve this plan. "), renderText(formatSentence(plan.cannot_approve))),
    !plan.complete && createNotice("warn", createElement("b", "", "This plan is incomplete."), " The program may make more writes, which approving this plan does not cover.",
      plan.stopped && createElement("p", "", "The preview stopped: ", renderText(plan.stopped))),
    plan.sent > 0 && createNotice("warn", `This run had already sent ${formatCount(plan.sent, "write")} before this plan.`, isWaiting && " Denying it undoes nothing."),
    plan.skipped && createNotice("warn", createElement("b", "", `This undo does not reverse ${formatCount(plan.skipped.length, "write")}.`),
      renderTextList(plan.skipped.map(({ request, reason }) => `${decodeTarget(request)}: ${reason}`))),
    ...(isWaiting ? listWarnings(view) : []).map(({ tone, text }) => createNotice(tone, text)),
  ];
}
