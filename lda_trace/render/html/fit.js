"use strict";

// The player's script is fit.js, highlight.js and player.js, concatenated in that order.

const root = document.documentElement;
const getById = (id) => document.getElementById(id);
const queryAll = (selector, parent = document) => [...parent.querySelectorAll(selector)];

// Fitting: a section gets the layout and the largest font size at which all of it is visible.

const MIN_FONT_SIZE_PX = 14; // a section that needs a smaller font scrolls instead
const ALTERNATIVE_LAYOUTS = ["beside", "state-row"]; // class names in player.css
const MIN_SIZE_GAIN = 1.05; // the ratio of font sizes that justifies a later layout
let zoomFactor = 1;
let previousViewport = { pixelRatio: devicePixelRatio, width: innerWidth };

/**
 * Track the browser's zoom, which fitting would otherwise cancel. Unlike a move to another screen,
 * a zoom keeps the window's width in physical pixels.
 */
function updateZoomFactor() {
  const ratioChange = devicePixelRatio / previousViewport.pixelRatio;
  const physicalWidthChange = (ratioChange * innerWidth) / previousViewport.width;
  if (Math.abs(physicalWidthChange - 1) < 0.02) zoomFactor *= ratioChange;
  previousViewport = { pixelRatio: devicePixelRatio, width: innerWidth };
}

function applyLayout(section, layout, fontSize) {
  section.className = `shown ${layout}`;
  section.style.setProperty("--size", `${fontSize}px`);
}

function isFullyVisible(section, availableHeight) {
  if (section.offsetHeight > availableHeight) return false;
  const containers = [section, ...queryAll("table, dl, .story", section)];
  return containers.every((element) => element.scrollWidth <= element.clientWidth + 1);
}

/** Return the largest font size, in pixels, at which `section` fits, by binary search. */
function findMaxFontSize(section, layout, availableHeight) {
  let lowerBound = 0;
  let upperBound = Math.max(innerWidth / 30, MIN_FONT_SIZE_PX + 3);
  while (upperBound - lowerBound > 0.5) {
    const fontSize = (lowerBound + upperBound) / 2;
    applyLayout(section, layout, fontSize);
    if (isFullyVisible(section, availableHeight)) lowerBound = fontSize;
    else upperBound = fontSize;
  }
  return lowerBound;
}

/** Set the layout and the font size of `section`. It scrolls if it is too large, or zoomed in. */
function fitSection(section) {
  const controlsHeight = getById("meaning").parentNode.offsetHeight;
  const availableHeight = innerHeight - controlsHeight - section.offsetTop;
  const hasTwoGroups = queryAll(":scope > div", section).length === 2;

  // Font metrics decide where lines wrap, so each layout has to be measured.
  let layout = "";
  let fontSize = findMaxFontSize(section, layout, availableHeight);
  for (const candidateLayout of hasTwoGroups ? ALTERNATIVE_LAYOUTS : []) {
    const candidateSize = findMaxFontSize(section, candidateLayout, availableHeight);
    if (candidateSize > MIN_SIZE_GAIN * fontSize) {
      layout = candidateLayout;
      fontSize = candidateSize;
    }
  }
  if (fontSize >= MIN_FONT_SIZE_PX && zoomFactor < 1.01) {
    applyLayout(section, layout, fontSize * zoomFactor);
    return;
  }

  const isLandscape = innerWidth > 1.3 * innerHeight;
  const scrollingLayout = hasTwoGroups && isLandscape ? "scrolls beside" : "scrolls";
  applyLayout(section, scrollingLayout, Math.max(fontSize * zoomFactor, MIN_FONT_SIZE_PX + 1));
  const state = section.querySelector(".state");
  const isAnimated = section.matches("[data-last]");
  section.classList.toggle("crowded", isAnimated && state.scrollHeight > state.clientHeight);
}
