"use strict";

// Strings among the children become text nodes, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// A plot of the unit square, and the functions that place a point in it.
function plot(caption, height, xTitle, yTicks) {
  const x = (share) => 36 + share * 236;
  const y = (share) => 8 + (1 - share) * (height - (xTitle ? 44 : 28));
  const area = svg("svg", { viewBox: `0 0 284 ${height}`, role: "img" });
  for (const tick of [0, 0.25, 0.5, 0.75, 1]) {
    area.append(svg("text", { x: x(tick), y: y(0) + 14, "text-anchor": "middle" }, tick));
  }
  for (const [tick, name] of yTicks) {
    area.append(svg("line", { class: "grid", x1: x(0), x2: x(1), y1: y(tick), y2: y(tick) }));
    area.append(svg("text", { x: x(0) - 5, y: y(tick) + 4, "text-anchor": "end" }, name));
  }
  area.append(svg("text", { x: x(0.5), y: height - 5, "text-anchor": "middle" }, xTitle));
  return { figure: html("figure", {}, html("figcaption", {}, caption), area), area, x, y };
}

// Returns a function that moves the marker to the given rates.
function drawCurve(parent, caption, [xTitle, yTitle], sweep, pointOf) {
  const ticks = [0, 0.2, 0.4, 0.6, 0.8, 1].map((tick) => [tick, tick]);
  const { figure, area, x, y } = plot(caption, 272, xTitle, ticks);
  area.append(svg("text", { transform: `translate(9 ${y(0.5)}) rotate(-90)`, "text-anchor": "middle" }, yTitle));
  const isPoint = (point) => point.every(Number.isFinite);
  const points = sweep.map(pointOf).filter(isPoint);
  const marker = svg("circle", { class: "attack", r: 4.5 });
  area.append(svg("polyline", { class: "curve", points: points.map(([a, b]) => `${x(a)},${y(b)}`).join(" ") }), marker);
  parent.append(figure);
  return (rates) => {
    const point = pointOf(rates);
    fill(marker, isPoint(point) ? { cx: x(point[0]), cy: y(point[1]), r: 4.5 } : { r: 0 }, []);
  };
}

// Returns a function that moves the threshold line. Each label's bars are shares of that label.
function drawHistogram(parent, hook, rows) {
  const BINS = 20;
  const labels = ["benign", "attack"].map((label) => {
    const own = rows.filter((row) => row.label === label);
    const bins = Array(BINS).fill(0);
    for (const row of own) bins[Math.min(BINS - 1, Math.floor(row.score * BINS))] += 1;
    return { label, bins, total: own.length };
  });
  const legend = labels.map(({ label, total }) => html("span", { class: label }, `${total} ${label}`));
  // The square root keeps the few rows near the threshold in sight.
  const ticks = [0, 0.25, 1].map((share) => [Math.sqrt(share), `${share * 100}%`]);
  const { figure, area, x, y } = plot([hook, ...legend], 124, "", ticks);
  const width = (x(1) - x(0)) / BINS / 2;
  labels.forEach(({ label, bins, total }, side) =>
    bins.forEach((count, bin) => {
      if (count === 0) return;
      const top = y(Math.sqrt(count / total));
      const bar = { class: label, x: x(bin / BINS) + side * width, y: top, width: width - 0.6, height: y(0) - top };
      area.append(svg("rect", bar, svg("title", {}, `${count} ${label}`)));
    }),
  );
  const line = svg("line", { class: "cutoff", y1: y(0), y2: y(1) });
  area.append(line);
  parent.append(figure);
  return (threshold) => fill(line, { x1: x(threshold), x2: x(threshold) }, []);
}
