"use strict";

// The worksheet form. It contains no expected answer: it validates, stores and exports the
// student's answers, and copies their topics into later questions.

const queryAll = (selector, parent = document) => [...parent.querySelectorAll(selector)];
const pageData = document.querySelector("footer").dataset;
const topicLabels = JSON.parse(pageData.topics); // for each topic: [number] or [number, name]
const questions = queryAll("section[data-token]");
const allInputs = queryAll("input");
const validatedInputs = queryAll("input.number, input.topic");
const RESULT_KEYS = ["weights", "probabilities"];
const TERM_KEYS = ["doc_topic", "doc_total", "alpha_sum", "word_topic", "topic_total", "beta_sum"];
const GRADED_KEYS = [...RESULT_KEYS, ...TERM_KEYS, "new_topic"];
const MAX_FILE_STEM_LENGTH = 60;
let isStorageAvailable = true;

/** Return the localStorage key of `allInputs[index]`. Separate keys let two tabs share a sheet. */
function getStorageKey(index) {
  return `lda-trace ${pageData.sheet} ${index}`;
}

/** Call `action`, and record whether the browser denies it access to localStorage. */
function tryStorage(action) {
  try {
    action();
  } catch {
    isStorageAvailable = false;
  }
}

/** Return `text` in lowercase with single spaces. A number loses a "topic" prefix and a ".0". */
function normalizeTopicLabel(text) {
  const label = text.normalize().trim().replace(/\s+/g, " ");
  return label.replace(/^(?:topic ?(\d+)|(\d+)\.0*)$/i, "$1$2").toLowerCase();
}

/** Return the index (from 0) of the topic whose number or name is `text`, or -1. */
function findTopicIndex(text) {
  const label = normalizeTopicLabel(text);
  return topicLabels.findIndex((labels) => labels.map(normalizeTopicLabel).includes(label));
}

const getTopicInput = (question) => question.querySelector("[name=new_topic]");

/** Show the student's new topics in the assignments and the topic lists of later questions. */
function propagateAnswers() {
  const topicIndexByToken = new Map(); // the latest answer; -1 if it is empty or invalid
  for (const question of questions) {
    const topicOutputs = queryAll("output[name]", question);
    for (const output of topicOutputs) {
      const k = topicIndexByToken.get(output.name);
      output.value = topicLabels[k]?.at(-1) ?? "";
      output.closest("dd > span")?.setAttribute("class", k < 0 ? "" : `t${k}`);
    }
    const hasAllTopics = topicOutputs.every((output) => output.value);
    queryAll("output.words", question).forEach((output, k) => {
      const tokens = hasAllTopics ? queryAll(`.documents dd > .t${k}`, question) : [];
      output.value = tokens.map(formatTokenWord).join(" ");
    });
    topicIndexByToken.set(question.dataset.token, findTopicIndex(getTopicInput(question).value));
  }
}

/** Return what to type instead of `text` in the input for `key`, or "" if it is valid or empty. */
function getValidationMessage(key, text) {
  if (!text) return "";
  if (key === "new_topic") {
    return findTopicIndex(text) < 0 ? `Type one of: ${topicLabels.map((labels) => labels.at(-1)).join(", ")}.` : "";
  }
  if (!RESULT_KEYS.includes(key)) return isValidTerm(text) ? "" : "Type a number, such as 3, 0.5 or 1/2.";
  const ambiguous = findAmbiguousNumber(text);
  if (ambiguous) return `Type ${ambiguous.replace(",", ".")} or ${ambiguous.replace(",", "")}.`;
  return Number.isNaN(parseNumber(text)) ? "Type a number, such as 0.075, 3/40 or 7.5%." : "";
}

/** Return whether `input` has the focus and holds the start of a valid value, such as "3/". */
function isBeingTyped(input) {
  if (input !== document.activeElement) return false;
  if (input.name === "new_topic") {
    const prefix = normalizeTopicLabel(input.value);
    return topicLabels.flat().some((label) => normalizeTopicLabel(label).startsWith(prefix));
  }
  return !isValidTerm(input.value) && ["1", ")", "1)"].some((suffix) => isValidTerm(input.value + suffix));
}

/** Mark `input` as valid or invalid, and show its message below its table or paragraph. */
function validateInput(input) {
  const text = input.value.trim();
  const message = isBeingTyped(input) ? "" : getValidationMessage(input.name, text);
  const messageId = `error-${allInputs.indexOf(input)}`;
  document.getElementById(messageId)?.remove();
  input.setAttribute("aria-invalid", message !== "");
  input.removeAttribute("aria-describedby");
  if (!message) return;
  const paragraph = Object.assign(document.createElement("p"), { id: messageId, className: "error", role: "alert" });
  paragraph.textContent = `“${text}” cannot be read. ${message}`;
  input.closest("table, p").after(paragraph);
  input.setAttribute("aria-describedby", messageId);
}

/** Return whether `question` has a topic, every weight or every probability, and no invalid input. */
function isGradable(question) {
  const inputs = queryAll("input", question).filter((input) => GRADED_KEYS.includes(input.name));
  if (inputs.some((input) => getValidationMessage(input.name, input.value.trim()))) return false;
  const hasResults = RESULT_KEYS.some((key) => {
    const numbers = queryAll(`[name=${key}]`, question).map((input) => parseNumber(input.value));
    return numbers.every(Number.isFinite) && numbers.some((number) => number !== 0);
  });
  return hasResults && getTopicInput(question).value.trim() !== "";
}

function updateProgress() {
  let message = `${questions.filter(isGradable).length} of ${questions.length} answered.`;
  const incompleteIndex = questions.findIndex(
    (question) => !isGradable(question) && getTopicInput(question).value.trim(),
  );
  if (incompleteIndex >= 0) message += ` Question ${incompleteIndex + 1} is incomplete.`;
  if (!isStorageAvailable) message += " This browser does not keep them, so download before you leave.";
  document.getElementById("progress").textContent = message;
}

/** Return the word of a token's element, in brackets if it is the current token. */
function formatTokenWord(token) {
  const word = token.firstChild.textContent.trim();
  return token.querySelector("mark") ? `[${word}]` : word;
}

/** Return the step record for `question`. A key is omitted if all of its inputs are empty. */
function buildStepRecord(question) {
  const stepNumber = Number(question.id.slice("step-".length));
  const record = { type: "step", step: stepNumber, token: question.dataset.token };
  const inputs = queryAll("input[name]", question);
  const answeredKeys = new Set(inputs.filter((input) => input.value.trim()).map((input) => input.name));
  for (const { name: key, value, dataset } of inputs) {
    if (!answeredKeys.has(key)) continue;
    if (dataset.k) {
      record[key] ??= [];
      record[key][dataset.k] = value.trim();
    } else {
      record[key] = value.trim();
    }
  }
  return record;
}

/** Save the answers as a JSON Lines file that `lda-trace check` grades. */
function downloadAnswers() {
  const studentName = document.querySelector("[name=name]").value.trim();
  const startRecord = { ...JSON.parse(pageData.start), name: studentName };
  const records = [startRecord, ...questions.map(buildStepRecord)];
  const lines = records.map((record) => `${JSON.stringify(record)}\n`);
  const nameParts = studentName.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
  link.download = `${["answers", ...nameParts].join("-").slice(0, MAX_FILE_STEM_LENGTH)}.jsonl`;
  link.click();
}

function clearAnswers() {
  if (!confirm("Remove all of your answers from this sheet?")) return;
  for (const input of allInputs) input.value = "";
  tryStorage(() => {
    for (const index of allInputs.keys()) localStorage.removeItem(getStorageKey(index));
  });
  updatePage();
}

function restoreAnswers() {
  tryStorage(() => {
    for (const [index, input] of allInputs.entries()) {
      input.value = localStorage.getItem(getStorageKey(index)) ?? input.value;
    }
  });
  updatePage();
}

function updatePage() {
  propagateAnswers();
  validatedInputs.forEach(validateInput);
  updateProgress();
}

addEventListener("input", ({ target }) => {
  tryStorage(() => localStorage.setItem(getStorageKey(allInputs.indexOf(target)), target.value));
  if (target.name === "new_topic") propagateAnswers();
  if (validatedInputs.includes(target)) validateInput(target);
  updateProgress();
});
addEventListener("focusout", ({ target }) => {
  if (validatedInputs.includes(target)) validateInput(target);
});
addEventListener("keydown", ({ key, target, isComposing }) => {
  const index = allInputs.indexOf(target);
  if (key === "Enter" && !isComposing && index >= 0) allInputs[index + 1]?.focus();
});
addEventListener("storage", restoreAnswers);
document.getElementById("download").addEventListener("click", downloadAnswers);
document.getElementById("clear").addEventListener("click", clearAnswers);
restoreAnswers();
