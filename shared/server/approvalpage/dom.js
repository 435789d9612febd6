// DOM helpers. No script of this page parses markup, so text from an agent or an API stays text.

const $ = (id) => document.getElementById(id);

// Falsy children are omitted, here and in setChildren.
function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

const setChildren = (element, ...children) => element.replaceChildren(...children.filter(Boolean));
const createButton = (label, onclick) => Object.assign(createElement("button", "link", label), { type: "button", onclick });
const createNotice = (tone, ...children) => createElement("div", `notice ${tone}`, ...children);
const createTag = (tone, ...children) => createElement("span", `tag ${tone}`, ...children);

function moveFocus(element) {
  if (!element.matches("a")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
}

// createDisclosure calls renderContent, which returns an array of nodes, when it is first opened.
function createDisclosure(label, renderContent, isOpen = false) {
  const details = createElement("details", "", createElement("summary", "", ...label));
  const appendContent = () => details.append(...renderContent().filter(Boolean));
  details.open = isOpen;
  if (isOpen) appendContent();
  else details.addEventListener("toggle", appendContent, { once: true });
  return details;
}

// appendInBatches appends the first item at once, and yields to the browser between batches.
async function appendInBatches(container, items, renderItem) {
  const batchMilliseconds = 50;
  let deadline = performance.now() + batchMilliseconds;
  for (const item of items) {
    container.append(renderItem(item));
    if (performance.now() < deadline) continue;
    await new Promise((resolve) => setTimeout(resolve));
    if (!container.isConnected) return;
    deadline = performance.now() + batchMilliseconds;
  }
}

// createPagedList renders initialCount items, and buttons for the rest. The focus moves to the first item that a button adds.
function createPagedList(items, initialCount, renderItem) {
  const pageSize = 50;
  const list = createElement("div", "", ...items.slice(0, initialCount).map(renderItem));
  const buttons = createElement("div", "more");
  let shownCount = initialCount;
  function renderPage(start) {
    const page = createElement("div", "page", ...items.slice(start, start + pageSize).map(renderItem));
    page.style.setProperty("--item-count", page.childElementCount);
    return page;
  }
  function showItems(count) {
    const firstPageIndex = list.childElementCount, starts = [];
    for (const end = Math.min(shownCount + count, items.length); shownCount < end; shownCount += pageSize) starts.push(shownCount);
    buttons.remove();
    appendInBatches(list, starts, renderPage).then(updateButtons);
    moveFocus(list.children[firstPageIndex].firstChild);
  }
  function updateButtons() {
    const remainingCount = items.length - shownCount;
    setChildren(buttons,
      remainingCount > pageSize && createButton(`Show ${pageSize} more`, () => showItems(pageSize)),
      createButton(`Show all ${formatNumber(items.length)}`, () => showItems(Infinity)));
    if (remainingCount > 0) list.after(buttons);
  }
  const container = createElement("div", "", list);
  updateButtons();
  return container;
}
