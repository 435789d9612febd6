// Groups writes by what they change, so that the few which differ from the rest are seen first.

// A subset is an outlier if it is at most a tenth of its set.
const isOutlier = (count, totalCount) => count * 10 <= totalCount;

const groupBy = (items, getKey) => [...Map.groupBy(items, getKey).values()];
const listFields = (write) => Object.keys(write.changes ?? {});
const encodeSide = (write, field, side) => JSON.stringify(write.changes[field][side]);

// splitByValue separates the writes whose old or new value differs from one that nearly all have. All change the same fields.
function splitByValue(writes) {
  const keys = new Map(writes.map((write) => [write, ""]));
  for (const field of listFields(writes[0])) {
    for (const side of ["from", "to"]) {
      const [, ...others] = groupBy(writes, (write) => encodeSide(write, field, side)).sort((a, b) => b.length - a.length);
      const outliers = others.flat();
      if (isOutlier(outliers.length, writes.length)) outliers.forEach((write) => keys.set(write, `${keys.get(write)} ${side} ${field}`));
    }
  }
  return groupBy(writes, (write) => keys.get(write));
}

function groupByChange(writes) {
  return groupBy(writes, (write) => JSON.stringify([write.operation, write.changes && listFields(write).sort(), Boolean(write.unknown)])).flatMap(splitByValue);
}

// groupWrites returns {writes, isOutlier} for each group: failures first, then deletions, outliers and the rest.
function groupWrites(writes, plan) {
  const operationCounts = new Map(plan.operations.map(({ operation, count }) => [operation, count]));
  const getRank = ({ writes: [write], isOutlier }) => [["failed", "unknown"].includes(write.outcome), isDeletion(write), isOutlier, true].indexOf(true);
  return groupByChange(writes)
    .flatMap((group) => groupBy(group, (write) => write.outcome).map((writes) => ({ writes, isOutlier: isOutlier(group.length, operationCounts.get(group[0].operation)) })))
    .sort((a, b) => getRank(a) - getRank(b));
}

// renderCommonChange summarizes one field of a group: each side's value if all writes share it, or else the number of values.
function renderCommonChange(writes, field) {
  const [before, after] = ["from", "to"].map((side) => {
    const valueCount = new Set(writes.map((write) => encodeSide(write, field, side))).size, value = writes[0].changes[field][side];
    if (valueCount > 1) return formatCount(valueCount, "value");
    if (value === undefined) return "";
    const text = formatValue(value);
    return isShort(text) ? text : "one long value";
  });
  return renderInlineChange(field, before, after, getAbsenceLabel({ from: before || undefined, to: after || undefined }, writes[0].method));
}

function renderCommonChanges(writes) {
  const maxFields = 8, fields = writes.length > 1 ? listFields(writes[0]) : [];
  const changes = fields.slice(0, maxFields).map((field) => renderCommonChange(writes, field));
  return fields.length > maxFields ? [...changes, createElement("p", "quiet", `and ${formatCount(fields.length - maxFields, "more field")}`)] : changes;
}

function renderGroup({ writes, isOutlier }, plan) {
  const [first] = writes, outcome = hasOutcomes(plan) && writeOutcomes[first.outcome];
  const header = createElement("header", "",
    renderOperation({ ...plan.operations.find(({ operation }) => operation === first.operation), count: writes.length }),
    createElement("p", "tags", isOutlier && createTag("warn", "differs from the rest"), outcome && writes.length > 1 && createTag(outcome.tone, outcome.label)),
    ...renderCommonChanges(writes));
  const initialCount = writes.length <= 5 ? writes.length : 3;
  return createElement("section", isOutlier ? "card group outlier" : "card group", header, createPagedList(writes, initialCount, (write) => renderWrite(write, plan)));
}
