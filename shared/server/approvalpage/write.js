// Renders one planned write, and gives the text by which the filter finds it.

const writeOutcomes = {
  failed: { tone: "danger", label: "failed" },
  unknown: { tone: "warn", label: "outcome unknown" },
  not_sent: { tone: "neutral", label: "not sent" },
  succeeded: { tone: "good", label: "succeeded" },
};

// The properties of a write that are shown as tags, and by which the writes can be filtered.
const writeFlags = [
  { tone: "danger", label: "cannot be undone", test: (write) => write.irreversible },
  { tone: "warn", label: "by filter", test: (write) => write.by_filter },
  { tone: "warn", label: "old values unknown", test: (write) => write.unknown && !write.changes },
  { tone: "warn", label: "may change more", test: (write) => write.unknown && write.changes },
  { tone: "neutral", label: "conditional", test: (write) => write.conditional },
  { tone: "neutral", label: "no change", test: (write) => write.changes && !write.unknown && !Object.keys(write.changes).length },
];

// hasOutcomes reports whether the server has reported on a plan's writes. Until then each is not_sent.
const hasOutcomes = (plan) => plan.status === "approved" && ["completed", "failed", "superseded"].includes(plan.outcome);

function listTags(write, plan) {
  const tags = [...writeFlags.filter(({ test }) => test(write)), ...(write.rules ?? []).map((name) => ({ tone: "neutral", label: `rule ${name}` }))];
  if (!hasOutcomes(plan) && write.outcome === "not_sent") return tags;
  const { tone, label } = writeOutcomes[write.outcome];
  return [{ tone, label: write.status ? `${label} ${write.status}` : label }, ...tags];
}

const getTarget = (write) => decodeTarget(write.query ? `${write.path}?${write.query.replaceAll("+", " ")}` : write.path);
const getContentType = (write) => Object.entries(write.headers ?? {}).find(([name]) => name.toLowerCase() === "content-type")?.[1] ?? "json";

function formatBody(write) {
  const { body = "", body_base64 } = write, contentType = getContentType(write);
  if (body_base64) return body_base64;
  if (/x-www-form-urlencoded/i.test(contentType)) return decodeTarget(body.replaceAll("+", " ")).replaceAll("&", "\n").replaceAll("%0A", "\n ");
  return /json/i.test(contentType) && isJSON(body) ? indentJSON(body) : body;
}

function renderBody(write, className) {
  if (!write.body && !write.body_base64) return undefined;
  return createElement("div", "",
    write.body_base64 && createElement("p", "quiet", "The body is not text. This is its base64:"),
    write.body_next && createElement("p", "quiet", "Loading the rest of this body…"),
    renderBlock(formatBody(write), syntaxes.writtenValue, { className }));
}

// The body is part of the diff, unless the changes stand for it.
const isBodyInDiff = (write) => !write.changes || write.changes_truncated;

function renderWrite(write, plan) {
  const requestLine = renderRequestLine(write.api, write.method, getTarget(write));
  const summary = plan.operations.find(({ operation }) => operation === write.operation)?.summary;
  const renderRequest = () => [
    renderTerms([["Operation", write.operation], ["Summary", summary], ["Path", write.path], ["Query", write.query], ...Object.entries(write.headers ?? {}).sort()], syntaxes.log),
    !isBodyInDiff(write) && renderBody(write, ""),
  ];
  return createElement("div", "write",
    createElement("div", "title", write.name ? createElement("h3", "", renderText(write.name)) : requestLine, createElement("span", "quiet", `#${write.number}`)),
    write.name && requestLine,
    createElement("p", "tags", ...listTags(write, plan).map(({ tone, label }) => createTag(tone, label))),
    write.error && createElement("p", "error", renderText(write.error)),
    write.unknown && createElement("p", "quiet", renderText(formatSentence(write.unknown))),
    write.changes && renderChanges(write),
    write.changes_truncated && createElement("p", "quiet", "These values are too long to compare here, so only their start is shown. This is the whole body:"),
    write.before !== undefined && renderBlock(formatValue(write.before), syntaxes.storedValue, { className: "removed", maxLines: 6 }),
    isBodyInDiff(write) && renderBody(write, "added"),
    createDisclosure(["Request"], renderRequest));
}

// normalizeForSearch drops the differences between text on the page and text as a user types or pastes it.
const normalizeForSearch = (text) => text.replace(/\s+/g, "").normalize().toLowerCase();

function getSearchText(write, plan) {
  const changes = Object.entries(write.changes ?? {}).map(([field, change]) => {
    const [before, after] = [change.from, change.to].map((value) => (value === undefined ? "" : formatValue(value)));
    return `${field} ${before && after ? `${before} → ${after}` : before + after} ${getAbsenceLabel(change, write.method)}`;
  });
  const parts = [
    `#${write.number}`, write.name, `${write.method} ${write.api ?? ""} ${getTarget(write)}`, write.operation, write.path, write.query, write.error, write.unknown,
    ...listTags(write, plan).map(({ label }) => label), ...Object.entries(write.headers ?? {}).map((header) => header.join(" ")),
    changes.join("|"), write.before === undefined ? "" : formatValue(write.before), formatBody(write),
  ];
  return normalizeForSearch(parts.join("|").replace(invisiblePattern, (_, character) => formatCodePoint(character)));
}
