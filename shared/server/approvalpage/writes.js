// The section with a plan's writes, and its filters.

// A plan with no more writes than this is shown in order, without filters.
const maxUngroupedWrites = 10;

function listSubsets(writes, plan) {
  const outcomes = Object.entries(hasOutcomes(plan) ? writeOutcomes : {}).map(([outcome, { label }]) => ({ label, test: (write) => write.outcome === outcome }));
  const operations = plan.operations.length > 1 ? sortOperations(plan).map(({ operation }) => ({ label: operation, test: (write) => write.operation === operation })) : [];
  return [{ label: "All writes", test: () => true }, ...outcomes, ...writeFlags, ...operations]
    .map(({ label, test }) => ({ label, writes: writes.filter(test) })).filter((subset) => subset.writes.length > 0);
}

// renderOverview lists the operations, each with its most common change, unless the writes below show as much at once.
function renderOverview(writes, plan) {
  const groups = groupByChange(writes).sort((a, b) => b.length - a.length);
  if (writes.length > 0 && (plan.count <= maxUngroupedWrites || groups.length === 1)) return [];
  return sortOperations(plan).flatMap((entry) => {
    const group = groups.find(([{ operation }]) => operation === entry.operation) ?? [];
    const changes = renderCommonChanges(group);
    return [renderOperation(entry), changes.length > 0 && group.length < entry.count && createElement("div", "quiet", `${formatNumber(group.length)} of them:`), ...changes];
  });
}

// renderWrites keeps the filters as the user has set them.
function renderWrites({ plan, writes }) {
  const initialCount = 20, isLarge = plan.count > maxUngroupedWrites;
  const subsets = listSubsets(writes, plan), selectedLabel = $("subset").value, searchTexts = new Map();

  function matchesQuery(write, query) {
    if (!searchTexts.has(write)) searchTexts.set(write, getSearchText(write, plan));
    return searchTexts.get(write).includes(query);
  }

  function applyFilters() {
    const query = normalizeForSearch($("filter").value), subset = subsets[$("subset").selectedIndex]?.writes ?? [];
    const matches = query ? subset.filter((write) => matchesQuery(write, query)) : subset;
    $("match-count").textContent = matches.length === plan.count ? formatNumber(plan.count) : `${formatNumber(matches.length)} of ${formatNumber(plan.count)}`;
    if (!matches.length) setChildren($("writes"), createElement("p", "card quiet", "No write matches."));
    else if (isLarge && $("order").value === "grouped" && !query) setChildren($("writes"), createPagedList(groupWrites(matches, plan), initialCount, (group) => renderGroup(group, plan)));
    else setChildren($("writes"), createElement("div", "card group", createPagedList(matches, initialCount, (write) => renderWrite(write, plan))));
  }

  $("subset").replaceChildren(...subsets.map(({ label, writes }) => new Option(`${label} (${formatNumber(writes.length)})`, label, false, label === selectedLabel)));
  setChildren($("operations"), ...renderOverview(writes, plan));
  $("all-writes").hidden = !writes.length;
  $("filters").hidden = !isLarge;
  $("filters").oninput = applyFilters;
  $("legend").hidden = !writes.some((write) => [write.path, write.query, write.body].some((text) => text?.includes("‹")));
  applyFilters();
}
