// The site's search, in TypeDoc's dialog. TypeDoc's own matches any one word of a query, and shows no context.
(() => {
  const MOST_RESULTS = 20;
  const FILLERS = /^(an?|the|and|or|of|to|in|on|for|with|is|are|i|my|do|does|can|how|what|why)$/;
  const [dialog, input, list, status] = ["", "-input", "-results", "-status"].map((part) =>
    document.getElementById(`tsd-search${part}`),
  );
  const base = document.documentElement.dataset.base.replace(/\/?$/, "/");

  function element(tag, properties, ...children) {
    const node = Object.assign(document.createElement(tag), properties);
    node.append(...children);
    return node;
  }

  function readQuery() {
    const phrase = input.value.toLowerCase().trim().replace(/\s+/g, " ");
    const all = phrase.match(/[\p{L}\d]+/gu) ?? [];
    const telling = all.filter((word) => !FILLERS.test(word));
    return { phrase, words: telling.length > 0 ? telling : all };
  }

  /** Zero unless the entry has every word. A title counts for more than the text, and a phrase for more than its words. */
  function score(entry, { phrase, words }) {
    const [page, title, text] = [entry.page ?? "", entry.title, entry.text].map((part) => part.toLowerCase());
    const counts = words.map(
      (word) => 4 * title.includes(word) + page.includes(word) + Math.log(text.split(word).length),
    );
    if (counts.length === 0 || counts.includes(0)) return 0;
    const whole =
      20 * (title === phrase) +
      3 * words.includes(title) +
      3 * title.includes(phrase) +
      4 * text.includes(phrase);
    return entry.weight * (whole + counts.reduce((sum, count) => sum + count) / counts.length);
  }

  function excerpt(text, { phrase, words }) {
    const lower = text.toLowerCase();
    const found = [phrase, ...words].map((part) => lower.indexOf(part)).find((at) => at >= 0) ?? 0;
    const start = found < 60 ? 0 : text.lastIndexOf(" ", found - 40) + 1;
    return `${start > 0 ? "…" : ""}${text.slice(start, start + 140)}${start + 140 < text.length ? "…" : ""}`;
  }

  const mark = (text, { words }) =>
    text
      .split(RegExp(`(${words.join("|")})`, "i"))
      .map((part, at) => (at % 2 ? element("mark", {}, part) : part));

  function show() {
    if (!window.searchEntries) return;
    const query = readQuery();
    const best = window.searchEntries
      .map((entry) => ({ ...entry, score: score(entry, query) }))
      .filter(({ score }) => score > 0)
      .sort((a, b) => b.score - a.score)
      .slice(0, MOST_RESULTS);
    const items = best.map(({ page, title, url, text }, at) => {
      const heading = element("b", {}, ...mark(page ? `${page} › ${title}` : title, query));
      const context = element("small", {}, ...mark(excerpt(text, query), query));
      const link = element(
        "a",
        { href: base + url, tabIndex: -1, onclick: () => dialog.close() },
        heading,
        context,
      );
      return element("li", { id: `result-${at}`, role: "option", ariaSelected: "false" }, link);
    });
    list.replaceChildren(...items);
    input.setAttribute("aria-activedescendant", "");
    const isEmpty = items.length === 0 && query.words.length > 0;
    status.replaceChildren(...(isEmpty ? [element("div", {}, "Nothing has all of those words.")] : []));
  }

  const loadEntries = () =>
    document.head.append(element("script", { src: `${base}assets/entries.js`, onload: show }));
  input.addEventListener("focus", loadEntries, { once: true });
  function takeInput(event) {
    event.stopPropagation();
    show();
  }
  dialog.addEventListener("input", takeInput, { capture: true });
})();
