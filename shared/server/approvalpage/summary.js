// The parts of a plan's record that the list and the plan's own view both show.

// An operation is "[API] METHOD PATH".
function parseOperation(operation) {
  const [, api, method, path] = operation.match(/^(?:(\S+) )??([A-Z]+) (.*)$/s);
  return { api, method, path };
}

const isDeletion = ({ operation }) => parseOperation(operation).method === "DELETE";
const countDeletions = (plan) => plan.operations.filter(isDeletion).reduce((sum, { count }) => sum + count, 0);
const sortOperations = (plan) => plan.operations.toSorted((a, b) => isDeletion(b) - isDeletion(a) || b.count - a.count);

// Users can choose their name at some issuers, so the subject is shown beside it.
function renderPerson(name, subject) {
  return createElement("span", "", renderText(name || subject), name && name !== subject && createElement("span", "subject", " (", renderText(subject), ")"));
}

function renderHeadline(plan) {
  const deletionCount = countDeletions(plan), writes = formatCount(plan.count, "write");
  const deletions = createElement("span", "deletions", formatCount(deletionCount, "deletion"));
  const extent = !deletionCount ? [writes] : deletionCount === plan.count ? [deletions] : [`${writes}, including `, deletions];
  return [renderPerson(plan.name, plan.subject), plan.status === "waiting" ? " asks to " : " asked to ", plan.undo ? "undo a run with " : "make ", ...extent];
}

function formatTiming(plan) {
  const expiry = plan.status === "waiting" ? ` Expires ${formatRelativeTime(plan.expires_at)}.` : "";
  return `Planned on data read ${formatRelativeTime(plan.read_at)}.${expiry}`;
}

// The states of a plan: its status or, once it is approved, its outcome.
const planStates = {
  waiting: { tone: "warn", label: "Waiting for a decision" },
  denied: { tone: "danger", label: "Denied", detail: "None of these writes was sent." },
  expired: { tone: "neutral", label: "Expired", detail: "This plan can no longer be approved. The agent must run its program again." },
  approved: { tone: "good", label: "Approved" }, // release 0.2.0 recorded no outcome
  pending: { tone: "good", label: "Not applied yet", detail: "The writes are sent when the agent resumes its run, if the data is still as shown." },
  running: { tone: "warn", label: "Applying", detail: "The agent is sending the writes." },
  completed: { tone: "good", label: "Completed" },
  failed: { tone: "danger", label: "Failed", detail: "The plan was not applied to its end." },
  superseded: { tone: "neutral", label: "Superseded", detail: "A new plan replaced this one." },
};

const getPlanState = (plan) => planStates[(plan.status === "approved" && plan.outcome) || plan.status];

function renderDecision(verb, { decided_by_name, decided_by, decided_at, reason }) {
  return createElement("div", "",
    createElement("p", "", `${verb} by `, renderPerson(decided_by_name, decided_by), ` ${formatRelativeTime(decided_at)}.`),
    reason && createElement("p", "reason", "Reason: ", renderText(reason)));
}

function renderRequestLine(api, method, target) {
  return createElement("span", "request", createElement("span", method === "DELETE" ? "method delete" : "method", renderText(method)),
    createElement("span", "", api && createElement("b", "", renderText(api), " "), renderTarget(target)));
}

function renderOperation({ operation, summary, count }) {
  const { api, method, path } = parseOperation(operation);
  return createElement("div", "operation",
    createElement("div", "", renderRequestLine(api, method, path), summary && createElement("div", "quiet", renderText(summary))),
    createElement("span", "count", formatNumber(count)));
}

const createLink = (className, href, ...children) => Object.assign(createElement("a", className, ...children), { href, onclick: followLink });
