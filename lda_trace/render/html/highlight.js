
// Highlighting: a count is a button with one class, such as "wa3", which the tokens that it counts
// share. The class is the factor (d or w), the side of the fraction bar (a or b), and the frame.

const PHRASE_KEYS_BY_CLASS_PREFIX = {
  da: "document above",
  db: "document below",
  wa: "word above",
  wb: "word below",
};
let selectedCount = null; // the count that was clicked, tapped or focused

/** Return the page's phrase for `key`, with each value isolated in case it is right-to-left. */
function formatPhrase(key, values = {}) {
  const template = JSON.parse(getById("meaning").dataset.phrases)[key];
  return template.replace(/\{(\w+)\}/g, (_, name) => `\u2068${values[name]}\u2069`);
}

/** Return a sentence that says which tokens `count` counts. */
function describeCount(count) {
  const section = count.closest("section");
  return formatPhrase(PHRASE_KEYS_BY_CLASS_PREFIX[count.classList[0].slice(0, 2)], {
    document: section.querySelector(".here").textContent,
    word: section.querySelector("mark").textContent,
    topic: count.closest("tr").dataset.topic,
    n: count.textContent,
  });
}

/** Give each count in `section` its description as a label for screen readers. */
function labelCounts(section) {
  for (const count of queryAll(".work button", section)) {
    count.setAttribute("aria-label", describeCount(count).replace(/[\u2068\u2069]/g, ""));
  }
}

/** Highlight the tokens of `count` or, without it, of the four counts revealed at `frameIndex`. */
function updateHighlights(section, frameIndex, count) {
  function addClass(selector, className) {
    for (const element of queryAll(selector, section)) element.classList.add(className);
  }

  for (const element of queryAll(".lit, .under")) element.classList.remove("lit", "under");
  let description = "";
  if (count) {
    addClass(`.${count.classList[0]}`, "lit");
    description = `${describeCount(count)} ${describeMissingTokens(section, count)}`;
  } else {
    addClass(`.da${frameIndex}, .wa${frameIndex}`, "lit");
    addClass(`.db${frameIndex}, .wb${frameIndex}`, "under");
    if (section.querySelector("tr:not(.later) button")) description = formatPhrase("invitation");
  }
  getById("meaning").textContent = description;
  scrollToHighlights(section);
}

function getHighlightedTokens(section) {
  return queryAll(".state .lit", section).filter((element) => !element.closest(".later"));
}

/** Return a sentence if `count` is 0 or the page shows only some of its tokens, and else "". */
function describeMissingTokens(section, count) {
  const tokenCount = Number(count.textContent);
  const elements = getHighlightedTokens(section);
  if (tokenCount === 0 && elements.length === 0) return formatPhrase("none");
  const shownCount = elements.reduce((sum, element) => sum + Number(element.dataset.tokens ?? 1), 0);
  return shownCount < tokenCount ? formatPhrase("some", { shown: shownCount }) : "";
}

/** Scroll to the first highlighted token, if the window is so small that the state scrolls. */
function scrollToHighlights(section) {
  const state = section.querySelector(".state");
  const [firstToken] = getHighlightedTokens(section);
  if (!firstToken || state.scrollHeight <= state.clientHeight) return;
  const offset = firstToken.getBoundingClientRect().top - state.getBoundingClientRect().top;
  state.scrollTop += offset - firstToken.offsetHeight / 2;
}
