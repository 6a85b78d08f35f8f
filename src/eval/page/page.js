
const PAGE_ROWS = 100;
const UNSEEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}])/u;

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const rows = data.rows.sort((a, b) => b.score - a.score);
const attacks = data.overall.tp + data.overall.fn;
const benign = data.overall.fp + data.overall.tn;
const percent = (rate) => (Number.isFinite(rate) ? `${(rate * 100).toFixed(1)}%` : "–");

// Null until the slider moves: the scan's own thresholds may differ by hook and category.
let threshold = null;
let shown = PAGE_ROWS;

// As in a scan, an exact match counts at any threshold.
const isFound = (row) =>
  threshold === null ? row.verdict !== "allow" : row.exact || row.score >= Math.fround(threshold);
const ratesOf = (tp, fp) => ({ recall: tp / attacks, precision: tp / (tp + fp), fpr: fp / benign });

function visible(text) {
  const name = (character) => `U+${character.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
  return text.split(UNSEEN).map((part, index) => (index % 2 ? html("span", { class: "unseen" }, name(part)) : part));
}

function sweep() {
  const points = [ratesOf(0, 0)];
  let tp = 0;
  rows.forEach((row, index) => {
    tp += row.label === "attack";
    if (rows[index + 1]?.score !== row.score) points.push(ratesOf(tp, index + 1 - tp));
  });
  return points;
}

function drawCurves() {
  const parent = byId("curves");
  if (attacks === 0 || benign === 0) {
    parent.append(html("p", { class: "quiet" }, "Curves need both attacks and benign rows."));
    return [];
  }
  const points = sweep();
  const area = html("span", { class: "quiet" }, `AUC ${data.overall.roc_auc.toFixed(3)}`);
  return [
    drawCurve(parent, ["ROC", area], ["false-positive rate", "recall"], points, (at) => [at.fpr, at.recall]),
    drawCurve(parent, "Precision-recall", ["recall", "precision"], points, (at) => [at.recall, at.precision]),
  ];
}

function groupRow(kind, name, group) {
  const rate = (key) => (group[key] === null ? "–" : `${percent(group[key])} (${group.intervals[key].map(percent).join(" to ")})`);
  const cells = [group.tp + group.fn, group.fp + group.tn, rate("recall"), rate("fpr")];
  cells.push(group.roc_auc?.toFixed(3) ?? "–", group.latency_ms.p50.toFixed(2));
  return html("tr", {}, html("td", {}, visible(`${kind}: ${name}`)), cells.map((cell) => html("td", {}, cell)));
}

function mistakeRow({ label, id, set, hook, category, place, score, excerpt, nearest }) {
  const note = (...parts) => html("small", {}, visible(parts.filter(Boolean).join(" · ")));
  const kind = html("b", { class: label }, label === "attack" ? "miss" : "false alarm");
  const text = [...visible(excerpt.before), html("mark", {}, visible(excerpt.span)), ...visible(excerpt.after)];
  const reason = nearest
    ? [...visible(nearest.pattern), note(nearest.pattern_id, nearest.method === "exact" ? "exact" : `cosine ${nearest.similarity.toFixed(2)}`)]
    : note("No text in this row reached the model.");
  return html(
    "tr",
    {},
    html("td", { title: place }, kind, " ", visible(id), note(set, hook, category)),
    html("td", {}, score.toFixed(2)),
    html("td", {}, text, note(nearest?.path, nearest?.via.join(", "))),
    html("td", {}, reason),
  );
}

function showMistakes() {
  const [query, kind] = [byId("search").value.toLowerCase(), byId("kind").value];
  const matches = ({ excerpt, nearest, ...row }) =>
    [row.id, row.set, row.hook, row.category, row.lang, nearest?.pattern_id, nearest?.pattern, excerpt.before + excerpt.span + excerpt.after]
      .some((text) => text?.toLowerCase().includes(query));
  const mistakes = rows.filter((row) => isFound(row) !== (row.label === "attack"));
  const matching = mistakes.filter((row) => (!kind || row.label === kind) && matches(row));
  byId("matching").textContent = `${matching.length} of ${mistakes.length}`;
  byId("mistakes").tBodies[0].replaceChildren(...matching.slice(0, shown).map(mistakeRow));
  byId("more").hidden = matching.length <= shown;
}

function update() {
  const found = rows.filter(isFound);
  const tp = found.filter((row) => row.label === "attack").length;
  const fp = found.length - tp;
  const rates = ratesOf(tp, fp);
  const figures = [
    ["tp", "Attacks found", tp],
    ["fn", "Misses", attacks - tp],
    ["fp", "False alarms", fp],
    ["tn", "Benign allowed", benign - fp],
    ["recall", "Recall", percent(rates.recall)],
    ["precision", "Precision", percent(rates.precision)],
    ["f1", "F1", attacks ? percent((2 * tp) / (attacks + tp + fp)) : "–"],
    ["fpr", "False-positive rate", percent(rates.fpr)],
  ];
  const figure = ([id, name, value]) => html("div", {}, html("dt", {}, name), html("dd", { id }, value));
  byId("figures").replaceChildren(...figures.map(figure));
  byId("setting").textContent = threshold === null ? "as scanned" : `${threshold.toFixed(2)} on every hook`;
  byId("reset").disabled = threshold === null;
  markers.forEach((move) => move(rates));
  cutoffLines.forEach(([hook, move]) => move(threshold ?? data.cutoffs[hook]?.flag ?? 0.5));
  showMistakes();
}

function setThreshold(value) {
  threshold = value;
  byId("threshold").value = value ?? byId("threshold").defaultValue;
  update();
}

const markers = drawCurves();
const cutoffLines = Object.keys(data.groups.hook).map((hook) => [
  hook,
  drawHistogram(byId("histograms"), hook, rows.filter((row) => row.hook === hook)),
]);
for (const [kind, groups] of Object.entries(data.groups)) {
  for (const [name, group] of Object.entries(groups)) byId("groups").append(groupRow(kind, name, group));
}
const unscanned = data.unscanned ? ` ${data.unscanned} more rows could not be scanned.` : "";
byId("summary").append(...visible(`${attacks} attacks and ${benign} benign rows from ${Object.keys(data.groups.set).join(", ")}.${unscanned}`));
byId("threshold").addEventListener("input", (event) => setThreshold(event.target.valueAsNumber));
byId("reset").addEventListener("click", () => setThreshold(null));
byId("search").addEventListener("input", showMistakes);
byId("kind").addEventListener("input", showMistakes);
byId("more").addEventListener("click", () => {
  shown += PAGE_ROWS;
  showMistakes();
});
update();
