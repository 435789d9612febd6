// Renders untrusted text so that all of it is visible and in reading order.

// Characters that show as nothing or as a space, or that reorder their neighbors.
const invisiblePattern = /((?![ \t\n])[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])\1*/gu;
const rightToLeftPattern = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;

// A syntax has the delimiters across which right-to-left text must not reorder, and says whether references can occur.
const syntaxes = {
  prose: { delimiter: /(\n)/ },
  log: { delimiter: /(\n)/, hasReferences: true },
  program: { delimiter: /(["'`\n])/ },
  storedValue: { delimiter: /((?<!\\)"|\n *)/ },
  writtenValue: { delimiter: /((?<!\\)"|\n *)/, hasReferences: true },
  target: { delimiter: /([/?&=])/, hasReferences: true },
};

// replaceWithNodes returns a fragment with renderMatch's node for each match of pattern, and renderRest's for the text between.
function replaceWithNodes(text, pattern, renderMatch, renderRest = String) {
  const fragment = document.createDocumentFragment();
  let offset = 0;
  for (const match of text.matchAll(pattern)) {
    fragment.append(renderRest(text.slice(offset, match.index)), renderMatch(match));
    offset = match.index + match[0].length;
  }
  fragment.append(renderRest(text.slice(offset)));
  return fragment;
}

function markInvisible(text) {
  return replaceWithNodes(text, invisiblePattern, ([run, character]) =>
    createElement("mark", "", formatCodePoint(character), run !== character && `×${run.length / character.length}`));
}

function markReferences(text) {
  return replaceWithNodes(text, referencePattern, ([reference]) => createElement("span", "reference", markInvisible(reference)), markInvisible);
}

// renderText isolates each right-to-left string or line as a whole, so that its digits and punctuation stay in order.
function renderText(text = "", { delimiter, hasReferences } = syntaxes.prose) {
  const markText = hasReferences ? markReferences : markInvisible;
  if (!rightToLeftPattern.test(text)) return markText(text);
  const fragment = document.createDocumentFragment();
  for (const part of text.split(delimiter)) fragment.append(rightToLeftPattern.test(part) ? createElement("bdi", "", markText(part)) : markText(part));
  return fragment;
}

// renderTarget renders a path and query, which wrap best between segments.
function renderTarget(target) {
  const code = createElement("code");
  for (const segment of target.split(/(?=[/?&])/)) code.append(renderText(segment, syntaxes.target), createElement("wbr"));
  return code;
}

// findChunkEnd returns where a chunk of at most maxLength ends: after a line or a word if it can, and never within a surrogate pair.
function findChunkEnd(text, start, maxLength) {
  const chunk = text.slice(start, start + maxLength);
  if (start + maxLength >= text.length) return text.length;
  const boundary = [chunk.lastIndexOf("\n"), chunk.lastIndexOf(" ")].find((index) => index > maxLength / 2);
  return start + (boundary ? boundary + 1 : chunk.replace(/[\ud800-\udbff]$/, "").length);
}

function* splitIntoChunks(text) {
  const maxChunkLength = 4000;
  for (let start = 0, end; start < text.length; start = end) yield text.slice(start, (end = findChunkEnd(text, start, maxChunkLength)));
}

// renderBlock renders text of any length. Long text is collapsed to excerpt, or else to its first maxLines lines.
// Expanded, it is split into chunks, of which the browser lays out only those on screen.
function renderBlock(text, syntax, { className = "", maxLines = 12, excerpt = text } = {}) {
  const maxLineLength = 60;
  const start = excerpt.slice(0, findChunkEnd(excerpt, 0, maxLines * maxLineLength)).split("\n", maxLines).join("\n");
  const content = createElement("div", "", renderText(start, syntax), start !== excerpt && " …");
  const block = createElement("div", `block ${className}`, content);
  if (start === text) return block;
  const button = createButton(`Show all ${formatCount(text.length, "character")}`, () => {
    button.remove();
    content.replaceChildren();
    appendInBatches(content, splitIntoChunks(text), (chunk) => createElement("div", "chunk", renderText(chunk, syntax)));
    moveFocus(content);
  });
  block.append(button);
  return block;
}

// renderTerms renders [name, value] pairs, less those without a value.
function renderTerms(pairs, syntax) {
  const list = createElement("dl");
  for (const [name, value] of pairs) {
    if (value !== undefined) list.append(createElement("dt", "", renderText(name)), createElement("dd", "", renderBlock(value, syntax, { className: "plain" })));
  }
  return list;
}
