"use strict";

// Parses a typed number. The Python parser that grades the download accepts the same grammar.

const MAX_EXPRESSION_LENGTH = 200;
const DECIMAL_LITERAL = /(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,3})?%?/;
const TOKEN = new RegExp(`${DECIMAL_LITERAL.source}|.`, "gs");
const POWER_OF_TEN = /\*10(?:\^|\*\*)(?:\(([+-]?\d+)\)|([+-]?\d+))/g;
const AMBIGUOUS_COMMA = /(?<![\d.,])[1-9]\d{0,2},\d{3}(?![\deE%])/;
const GROUPED_INTEGER = /(?<![\d.,])[1-9]\d{0,2}(?:[,. ]\d{3})+(?![\d.,])/g;

function translateCharacters(text, sources, targets) {
  return [...text].map((character) => targets[sources.indexOf(character)] ?? character).join("");
}

/** Return `text` with single spaces, and with ASCII for full-width characters. */
function normalizeWidth(text) {
  return text.replace(/[！-～]/g, (character) => character.normalize("NFKC")).replace(/\s+/g, " ").trim();
}

/** Return the text after the last `=`, `≈` or `~`, with ASCII operators and `e` exponents. */
function normalizeNotation(rawText) {
  let text = normalizeWidth(rawText).replace(/[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺]+/g, "^$&");
  text = translateCharacters(text, "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺×xX·⋅÷⁄−–≈", "0123456789-+*****//--=");
  text = text.split(/[=~]/).at(-1).trim().replace(/ ?([-+*/^()%]) ?/g, "$1");
  return text.replace(POWER_OF_TEN, "e$1$2").replace(/(?<=[\d)])\(/g, "*(");
}

/** Return the value of decimals, parentheses and binary operators, or NaN if `text` is invalid. */
function evaluateExpression(text) {
  const tokens = text.match(TOKEN) ?? [];

  function parseOperand() {
    const token = tokens.shift() ?? "";
    if (token !== "(") return parseFloat(token) / (token.endsWith("%") ? 100 : 1);
    const value = parseSum();
    return tokens.shift() === ")" ? value : NaN;
  }

  function parseProduct() {
    let value = parseOperand();
    while (tokens[0] === "*" || tokens[0] === "/") {
      if (tokens.shift() === "*") value *= parseOperand();
      else value /= parseOperand() || NaN; // division by zero is invalid
    }
    return value;
  }

  function parseSum() {
    let value = parseProduct();
    while (tokens[0] === "+" || tokens[0] === "-") {
      if (tokens.shift() === "+") value += parseProduct();
      else value -= parseProduct();
    }
    return value;
  }

  const value = parseSum();
  return tokens.length === 0 && Number.isFinite(value) ? value : NaN;
}

/** Return the part of `rawText`, such as 1,950, whose comma has two meanings; or undefined. */
function findAmbiguousNumber(rawText) {
  return normalizeNotation(rawText).match(AMBIGUOUS_COMMA)?.[0];
}

/** Return the value of a weight or a probability, or NaN if `rawText` is invalid. */
function parseNumber(rawText) {
  if (rawText.length > MAX_EXPRESSION_LENGTH || findAmbiguousNumber(rawText)) return NaN;
  const text = normalizeNotation(rawText).replaceAll(",", ".");
  // Only a single decimal or fraction may have a sign.
  const signed = text.match(new RegExp(`^([+-])(${DECIMAL_LITERAL.source}|\\d+/\\d+)$`));
  if (signed) return Number(`${signed[1]}1`) * evaluateExpression(signed[2]);
  return evaluateExpression(text);
}

/** Return whether `rawText` is a valid count or sum of priors, in either meaning of a comma. */
function isValidTerm(rawText) {
  const text = normalizeWidth(rawText);
  const ungrouped = text.replace(GROUPED_INTEGER, (digits) => digits.replace(/\D/g, ""));
  return [ungrouped, text.replaceAll(",", ".")].map(parseNumber).some(Number.isFinite);
}
