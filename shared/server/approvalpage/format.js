// Functions from values to strings.

const formatNumber = new Intl.NumberFormat("en").format;
const formatCount = (count, noun) => `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
const formatTime = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "long" });
const formatSentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");
const formatCodePoint = (character) => "U+" + character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0");

function formatRelativeTime(time) {
  const minutes = (new Date(time) - Date.now()) / 60000;
  if (Math.abs(minutes) < 1) return minutes > 0 ? "within a minute" : "just now";
  const [unitMinutes, unit] = Math.abs(minutes) < 90 ? [1, "minute"] : Math.abs(minutes) < 2880 ? [60, "hour"] : [1440, "day"];
  return new Intl.RelativeTimeFormat("en").format(Math.round(minutes / unitMinutes), unit);
}

// decodeTarget decodes a path or a query, except for the characters that would change its structure or start a reference.
function decodeTarget(target) {
  return target.replace(/(?:%[0-9a-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes).replace(/[/?&=#%+‹\t\n]/g, encodeURIComponent);
    } catch {
      return escapes; // not UTF-8
    }
  });
}

const referencePattern = /‹(?:\d[^‹›\s]{0,200}|unknown)›/gu;

// unescapeStrings decodes the escapes in JSON text, except those that would end a string or start a reference.
function unescapeStrings(json, lineBreak = "\n") {
  return json.replace(/(?:\\r)?\\n|\\u[0-9a-f]{4}|\\./gi, (escape) => {
    const character = JSON.parse(`"${escape}"`);
    if (character.endsWith("\n")) return character.replace("\n", lineBreak);
    return /["\\‹]/.test(character) ? escape : character;
  });
}

// isJSON accepts references in place of numbers.
function isJSON(text) {
  try {
    JSON.parse(text.replace(referencePattern, "0"));
    return true;
  } catch {
    return false;
  }
}

// indentJSON formats valid JSON token by token, because parsing it would round long numbers and drop repeated members.
function indentJSON(json) {
  const maxDepth = 12;
  let depth = 0;
  const breakLine = (change) => "\n" + "  ".repeat(Math.min((depth += change), maxDepth));
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|‹[^›]*›|\{\}|\[\]|[{}[\],:]|\s+/g, (token) => {
    if (token[0] === '"') return token.includes("\\") ? unescapeStrings(token, breakLine(0) + " ") : token;
    if (token === "{" || token === "[") return token + breakLine(1);
    if (token === "}" || token === "]") return breakLine(-1) + token;
    if (token === ",") return token + breakLine(0);
    return token === ":" ? ": " : token.trim();
  });
}

// formatValue formats a value from parseJSON. A short array or object stays on one line.
function formatValue(value) {
  const maxInlineLength = 40;
  const json = JSON.stringify(value);
  if (typeof value !== "object" && !json.includes("\\")) return json;
  const indented = indentJSON(json);
  return json.length <= maxInlineLength && !json.includes("\\n") ? indented.replace(/,\n */g, ", ").replace(/\n */g, "") : indented;
}
