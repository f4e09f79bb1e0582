// The search and the filter by status. The page is whole without them.
(() => {
  /** @param {string} selector */
  const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
  const form = document.querySelector("form");
  const search = form?.querySelector("input");
  const output = form?.querySelector("output");
  if (!form || !search || !output) return;
  const groups = [...document.querySelectorAll("details")];
  /** @type {Map<HTMLElement, string>} */
  const fullText = new Map();
  /** @type {boolean[] | undefined} */
  let openBefore;

  /**
   * Shows what matches of an entry or a block of lines, and says how many items that is.
   * @param {HTMLElement} element
   * @param {(text: string) => boolean} matches
   * @returns {number}
   */
  const narrow = (element, matches) => {
    const text = fullText.get(element) ?? element.textContent ?? "";
    fullText.set(element, text);
    if (!element.matches(".lines")) return Number(matches(text));
    const lines = text.split("\n").filter((line) => line && matches(line));
    element.textContent = lines.join("\n");
    element.style.setProperty("--lines", String(lines.length));
    return lines.length;
  };

  const update = () => {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = (/** @type {string} */ text) => words.every((word) => text.toLowerCase().includes(word));
    const off = all("form [type=checkbox]:not(:checked)").map((box) => box.getAttribute("value"));
    const isOff = (/** @type {HTMLElement} */ element) =>
      off.includes(element.closest("[data-status]")?.getAttribute("data-status") ?? "");
    let found = 0;
    for (const element of all(".entry, .lines")) {
      const count = isOff(element) ? 0 : narrow(element, matches);
      element.hidden = count === 0;
      // A table repeats the items.
      if (!element.matches("tbody")) found += count;
    }
    if (words.length > 0) openBefore ??= groups.map((group) => group.open);
    groups.forEach((group, index) => {
      const hasMatch = group.querySelector(":is(.entry, .lines):not([hidden])") !== null;
      group.hidden = isOff(group) || (words.length > 0 && !hasMatch);
      if (openBefore) group.open = words.length > 0 || Boolean(openBefore[index]);
    });
    if (words.length === 0) openBefore = undefined;
    output.value = words.length > 0 ? `${found} found` : "";
  };

  form.addEventListener("input", update);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.hidden = false;
})();
