
// Navigation. The page already contains every number, so this only selects what is visible.

const URL_UPDATE_DELAY_MS = 100;
let allFrames = []; // { section, pageNumber, frameIndex } for each frame of each section
let currentIndex = 0; // in `allFrames`
let urlUpdateTimer = null;

const getLastFrameIndex = (section) => Number(section.dataset.last ?? 0);

/**
 * Return the suffix of the URL fragment for each frame of `section`. For example, ".2" is a step
 * with two rows of its calculation revealed. The last frame has no suffix.
 */
function listFrameSuffixes(section) {
  const lastFrameIndex = getLastFrameIndex(section);
  if (lastFrameIndex === 0) return [""];
  const rowSuffixes = Array.from({ length: lastFrameIndex - 3 }, (_, index) => `.${index + 1}`);
  return [".0", ".out", ...rowSuffixes, ".sum", ""];
}

/** Parse the content of `section`, if the page holds it as text in <noscript>. */
function parseDeferredSection(section) {
  if (section.firstChild.localName === "noscript") section.innerHTML = section.textContent;
}

/** Show `allFrames[index]`, or the nearest frame if `index` is out of range. */
function showFrame(index) {
  const previousSection = allFrames[currentIndex].section;
  currentIndex = Math.max(0, Math.min(index, allFrames.length - 1));
  const { section, frameIndex } = allFrames[currentIndex];
  const isNewSection = !section.matches(".shown");
  if (isNewSection) {
    previousSection.removeAttribute("class");
    openSection(section);
  }
  const revealedElements = revealFrame(section, frameIndex);
  const opensAtLastFrame = isNewSection && frameIndex === getLastFrameIndex(section);
  if (section.matches(".scrolls") && !opensAtLastFrame) {
    revealedElements.at(-1)?.scrollIntoView({ block: "nearest" });
  }
  selectedCount = null;
  updateHighlights(section, frameIndex);

  const heading = section.querySelector("h2");
  if (frameIndex === 0) announceElements([heading, ...queryAll(".documents .here + dd", section)]);
  else if (isNewSection) announceElements([heading, ...revealedElements]);
  else announceElements(revealedElements);
  getById("slider").value = currentIndex;
  getById("slider").setAttribute("aria-valuetext", heading.textContent);
  scheduleUrlUpdate();
}

function openSection(section) {
  parseDeferredSection(section);
  section.className = "shown";
  labelCounts(section);
  fitSection(section);
  scrollTo(0, 0);
}

/** Hide what is not part of the frame, and return the text elements that first appear in it. */
function revealFrame(section, frameIndex) {
  for (const element of queryAll("[data-at]", section)) {
    const { at: startFrame, until: stopFrame = Infinity } = element.dataset;
    const isHidden = frameIndex < Number(startFrame) || frameIndex >= Number(stopFrame);
    element.classList.toggle("later", isHidden);
  }
  const newElements = queryAll(`.story [data-at="${frameIndex}"]`, section);
  return newElements.filter((element) => !element.closest("thead, [aria-hidden]"));
}

/** Debounce `saveHistoryState`: browsers limit the rate of URL changes, which a held key exceeds. */
function scheduleUrlUpdate() {
  if (!urlUpdateTimer) saveHistoryState();
  clearTimeout(urlUpdateTimer);
  urlUpdateTimer = setTimeout(() => {
    urlUpdateTimer = null;
    saveHistoryState();
  }, URL_UPDATE_DELAY_MS);
}

/** Store the current frame in the URL and the theme in the history, so both survive a reload. */
function saveHistoryState() {
  const { section, pageNumber, frameIndex } = allFrames[currentIndex];
  const anchor = section.id || `page-${pageNumber}`;
  const fragment = `#${anchor}${listFrameSuffixes(section)[frameIndex]}`;
  history.replaceState({ theme: root.style.colorScheme }, "", fragment);
}

/** Return the visible text of `node`, with each fraction bar as a word. */
function getSpokenText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.matches(".later, [hidden]:not([data-at])")) return "";
  if (node.matches("[role=img]")) return `) ${node.getAttribute("aria-label")} (`;
  const text = [...node.childNodes].map(getSpokenText).join("");
  return node.matches("th, td, sub") ? ` ${text} ` : text;
}

/** Put the text of `elements` in the live region that screen readers announce. */
function announceElements(elements) {
  const probabilityCells = elements.filter((element) => element.matches("td"));
  const otherElements = elements.filter((element) => !element.matches("td"));
  const probabilitySentences = probabilityCells.map((cell) => {
    const subject = getSpokenText(cell.parentNode.firstChild).replace("∝", "");
    return `${subject} is ${getSpokenText(cell)}.`;
  });
  // The sum of the weights comes before the probabilities that are computed from it.
  const sentences = [...otherElements.map(getSpokenText), ...probabilitySentences];
  getById("announcer").textContent = sentences.join(" ").replace(/\s+/g, " ");
}

/** Show the last frame of the next (`direction` 1) or the previous (-1) section. */
function showAdjacentSection(direction) {
  const currentSection = allFrames[currentIndex].section;
  const isTarget = ({ section, frameIndex }) =>
    section !== currentSection && frameIndex === getLastFrameIndex(section);
  let index = currentIndex;
  while (allFrames[index] && !isTarget(allFrames[index])) index += direction;
  showFrame(index);
}

/** Return the index of the first frame of the "step" or "page" nearest to `targetNumber`, or -1. */
function findNearestSection(anchorType, targetNumber) {
  let nearestIndex = -1;
  let minDistance = Infinity;
  for (const [index, { section, pageNumber, frameIndex }] of allFrames.entries()) {
    const stepNumber = Number(section.id.slice("step-".length) || NaN);
    const distance = Math.abs((anchorType === "page" ? pageNumber : stepNumber) - targetNumber);
    if (frameIndex === 0 && distance < minDistance) {
      nearestIndex = index;
      minDistance = distance;
    }
  }
  return nearestIndex;
}

/** Show the frame that the URL fragment names, or the nearest one that exists. */
function showFrameFromUrl() {
  const match = /^#(step|page)-(\d+)(\.\w+)?/.exec(location.hash) ?? [];
  const [, anchorType, digits, suffix = ""] = match;
  const startIndex = findNearestSection(anchorType, Number(digits));
  if (startIndex < 0) {
    showFrame(currentIndex);
    return;
  }
  const { section } = allFrames[startIndex];
  const frameIndex = listFrameSuffixes(section).indexOf(suffix);
  showFrame(startIndex + (frameIndex < 0 ? getLastFrameIndex(section) : frameIndex));
}

/** Move one frame in `direction`. A section without animation is first scrolled to its end. */
function scrollOrAdvance(direction) {
  const isAnimated = getLastFrameIndex(allFrames[currentIndex].section) > 0;
  const remainingPixels = direction > 0 ? root.scrollHeight - innerHeight - scrollY : scrollY;
  if (isAnimated || remainingPixels < 2) showFrame(currentIndex + direction);
  else scrollBy(0, 0.7 * innerHeight * direction);
}

function toggleTheme() {
  const systemTheme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const currentTheme = root.style.colorScheme || systemTheme;
  root.style.colorScheme = currentTheme === "dark" ? "light" : "dark";
  saveHistoryState();
}

const BUTTON_ACTIONS = {
  forward: () => scrollOrAdvance(1),
  back: () => scrollOrAdvance(-1),
  next: () => showAdjacentSection(1),
  previous: () => showAdjacentSection(-1),
  theme: toggleTheme,
};
const KEY_ACTIONS = {
  ArrowRight: BUTTON_ACTIONS.forward,
  PageDown: BUTTON_ACTIONS.forward,
  " ": BUTTON_ACTIONS.forward,
  Enter: BUTTON_ACTIONS.forward,
  ArrowLeft: BUTTON_ACTIONS.back,
  PageUp: BUTTON_ACTIONS.back,
  n: BUTTON_ACTIONS.next,
  p: BUTTON_ACTIONS.previous,
  Home: () => showFrame(0),
  End: () => showFrame(allFrames.length - 1),
};
// Some presentation remotes send these keys. In a section that scrolls, they scroll instead.
const SCROLL_KEY_ACTIONS = { ArrowDown: BUTTON_ACTIONS.forward, ArrowUp: BUTTON_ACTIONS.back };

function handleKeyDown(event) {
  let action = KEY_ACTIONS[event.key];
  if (!allFrames[currentIndex].section.matches(".scrolls")) action ??= SCROLL_KEY_ACTIONS[event.key];
  const activatesButton = event.target.matches("button") && [" ", "Enter"].includes(event.key);
  if (!action || activatesButton || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}

/** Highlight a count on hover, and select it on focus or click. */
function handleCountEvent(event) {
  const isHover = event.type === "pointerover";
  if (isHover && event.pointerType !== "mouse") return; // touch scrolling keeps the highlights
  const count = event.target.closest?.(".work button");
  if (!isHover) selectedCount = count;
  const { section, frameIndex } = allFrames[currentIndex];
  updateHighlights(section, frameIndex, count ?? selectedCount);
  if (event.type !== "click") return;
  if (count) getById("announcer").textContent = getById("meaning").textContent;
  // After a click with a pointer, a button that kept the focus would consume the next Space.
  if (event.detail) event.target.closest?.("button")?.blur();
}

function initializePlayer() {
  allFrames = queryAll("section").flatMap((section, index) =>
    listFrameSuffixes(section).map((_, frameIndex) => ({ section, pageNumber: index + 1, frameIndex })),
  );
  for (const [id, action] of Object.entries(BUTTON_ACTIONS)) {
    getById(id).addEventListener("click", action);
  }
  for (const type of ["pointerover", "focusin", "click"]) addEventListener(type, handleCountEvent);
  addEventListener("keydown", handleKeyDown);
  addEventListener("beforeprint", () => queryAll("section").forEach(parseDeferredSection));
  addEventListener("hashchange", showFrameFromUrl);
  addEventListener("resize", () => {
    updateZoomFactor();
    fitSection(allFrames[currentIndex].section);
  });
  const slider = getById("slider");
  slider.addEventListener("input", () => showFrame(Number(slider.value)));
  slider.max = allFrames.length - 1;
  slider.parentNode.hidden = false;
  for (const control of queryAll("nav > :not(p, #theme)")) control.hidden = allFrames.length < 2;
  showFrameFromUrl();
}

// This runs before the sections are parsed, so that none is laid out or displayed too early.
root.classList.add("playing");
root.style.colorScheme = history.state?.theme ?? "";
addEventListener("DOMContentLoaded", initializePlayer);
