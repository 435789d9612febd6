// Renders the old and the new value of a field.

// trimCommonText cuts what two texts share at their start and their end, less some context, so that a small edit of a long value shows.
function trimCommonText(before, after) {
  const contextLength = 40, shorterLength = Math.min(before.length, after.length);
  let prefixLength = 0, suffixLength = 0;
  while (prefixLength < shorterLength && before[prefixLength] === after[prefixLength]) prefixLength++;
  while (prefixLength + suffixLength < shorterLength && before.at(-1 - suffixLength) === after.at(-1 - suffixLength)) suffixLength++;
  const [startCut, endCut] = [prefixLength, suffixLength].map((length) => (length > 2 * contextLength ? length - contextLength : 0));
  return [before, after].map((text) =>
    (startCut ? "… " : "") + text.slice(startCut, text.length - endCut).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "") + (endCut ? " …" : ""));
}

const isShort = (text = "") => text.length <= 60 && !text.includes("\n");

// getAbsenceLabel explains a change that lacks one of its values. A PUT only omits a field: the API decides what that means.
function getAbsenceLabel({ from, to }, method) {
  if (to === undefined) return method === "PUT" ? "omitted" : "removed";
  return from === undefined ? "new field" : "";
}

function renderInlineChange(field, before, after, label) {
  return createElement("div", "change", createElement("span", "field", renderText(field)), " ",
    before && createElement("del", "", renderText(before, syntaxes.storedValue)), before && after && " → ",
    after && createElement("ins", "", renderText(after, syntaxes.writtenValue)), label && createElement("i", "quiet", ` ${label}`));
}

function renderChange(field, change, method) {
  const [before, after] = [change.from, change.to].map((value) => (value === undefined ? undefined : formatValue(value)));
  const label = getAbsenceLabel(change, method);
  if (isShort(before) && isShort(after)) return renderInlineChange(field, before, after, label);
  const excerpts = before && after ? trimCommonText(before, after) : [];
  return createElement("div", "", renderInlineChange(field, "", "", label),
    before && renderBlock(before, syntaxes.storedValue, { className: "removed", maxLines: 8, excerpt: excerpts[0] }),
    after && renderBlock(after, syntaxes.writtenValue, { className: "added", maxLines: 8, excerpt: excerpts[1] }));
}

function renderChanges({ changes, method }) {
  const initialCount = 20;
  return createPagedList(Object.entries(changes), initialCount, ([field, change]) => renderChange(field, change, method));
}
