"use strict";
// Everything from the bag is set as textContent, never as markup.
const COLOURS = ["#1f6fd0", "#d9730d", "#2f9e62", "#a347ba"];
const RED = "#c5302c";
const [LEFT, RIGHT, TOP, BOTTOM] = [60, 945, 6, 66];

function add(parent, tag, text = "", attributes = {}) {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, tag));
  element.textContent = text;
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

const line = (svg, points, stroke, style = "") => add(svg, "polyline", "", { points: points.join(" "), stroke, style });
const range = (values) => [Math.min(...values), Math.max(...values)];

// The least of 1, 2 and 5 times a power of ten that is at least `size`.
function roundUp(size) {
  return [1, 2, 5, 10].map((n) => n * 10 ** Math.floor(Math.log10(size))).find((n) => n >= size);
}

// `spans` are the findings that this plot shows. Returns its SVG.
function drawPlot(parent, title, allCurves, xOf, duration, spans, ending) {
  const curves = Object.entries(allCurves).filter(([, points]) => points.length);
  const values = curves.flatMap(([, points]) => points.map(([, value]) => value));
  const [low, high] = range(title.includes("_joint") ? values : [0, ...values]);
  const yOf = (value) => BOTTOM - ((value - low) / (high - low || 1)) * (BOTTOM - TOP);
  const figure = add(parent, "figure");
  const caption = add(figure, "figcaption", title);
  const svg = add(figure, "svg", "", { viewBox: "0 0 960 84", role: "img", "aria-label": title });
  const band = (x, width, extra) => add(svg, "rect", "", { x, width, y: TOP, height: BOTTOM - TOP, ...extra });
  band(LEFT, RIGHT - LEFT, { fill: "#f4f6f8" });
  for (const found of spans) {
    const width = Math.max(xOf(found.end_s) - xOf(found.time_s), 2);
    add(band(xOf(found.time_s), width, { class: "span", fill: "#d9730d26" }), "title", found.text);
  }
  if (ending) band(xOf(ending.time_s), 1.5, { fill: RED });
  for (const value of new Set([low, high])) {
    add(svg, "text", +value.toPrecision(3), { x: LEFT - 6, y: yOf(value) + 4, "text-anchor": "end" });
  }
  for (let time = 0; time <= duration; time += roundUp(duration / 10)) {
    add(svg, "text", `${+time.toFixed(2)} s`, { x: xOf(time), y: 80, "text-anchor": "middle" });
  }
  curves.forEach(([name, points], index) => {
    if (curves.length > 1) add(caption, "span", `━ ${name}`, { style: `color: ${COLOURS[index]}` });
    // A gap in the data stays a gap.
    const runs = [];
    points.forEach(([time, value], at) => {
      const pixel = [xOf(time), yOf(value)];
      if (!at || time - points[at - 1][0] > Math.max(0.7, duration / 300)) runs.push([pixel]);
      runs.at(-1).push(pixel);
    });
    // Dashes let a recorded curve show through the replay that lies exactly on it.
    for (const run of runs) line(svg, run, COLOURS[index], index > 1 ? "stroke-dasharray: 3 4" : "");
  });
  band(LEFT, 1, { class: "cursor" });
  return svg;
}

function drawLegs(svg, pose) {
  const pixel = ([ahead, up]) => [125 + 230 * ahead, 48 - 230 * up];
  const [frontRight, frontLeft, rearRight, rearLeft] = pose.legs.map((leg) => leg.map(pixel));
  svg.replaceChildren();
  for (const leg of [frontLeft, rearLeft]) line(svg, leg, "#a9c6ea", "stroke-width: 4");
  const middle = (a, b) => [0, 1].map((axis) => (a[0][axis] + b[0][axis]) / 2);
  const trunk = [middle(rearRight, rearLeft), middle(frontRight, frontLeft)];
  line(svg, trunk, "#59636e", "stroke-width: 18");
  add(svg, "circle", "", { cx: trunk[1][0] + 5, cy: trunk[1][1], r: 3, fill: "white" });
  for (const leg of [frontRight, rearRight]) line(svg, leg, COLOURS[0], "stroke-width: 4");
  add(svg, "text", "front", { x: 244, y: 14, "text-anchor": "end" });
}

// Draws the whole path, turned so that it sets off to the right. Returns a function that moves the robot on it.
function drawPath(svg, poses, marks) {
  const heading = poses[0].trunk[3];
  const [cos, sin] = [Math.cos(heading), Math.sin(heading)];
  const turned = ({ trunk: [x, y] }) => [cos * x + sin * y, cos * y - sin * x];
  const [xs, ys] = [0, 1].map((axis) => range(poses.map((pose) => turned(pose)[axis])));
  const scale = Math.min(220 / Math.max(xs[1] - xs[0], 1), 110 / Math.max(ys[1] - ys[0], 0.5));
  const pixel = (pose) => {
    const [x, y] = turned(pose);
    return [125 + scale * (x - (xs[0] + xs[1]) / 2), 68 - scale * (y - (ys[0] + ys[1]) / 2)];
  };
  line(svg, poses.map(pixel), COLOURS[0], "stroke-width: 2");
  const bar = roundUp(25 / scale);
  line(svg, [[8, 142], [8 + bar * scale, 142]], "#59636e");
  add(svg, "text", `${+bar.toPrecision(1)} m`, { x: 13 + bar * scale, y: 146 });
  for (const [pose, found] of marks) {
    const [cx, cy] = pixel(pose);
    add(add(svg, "circle", "", { cx, cy, r: 4, fill: found.role === "ending" ? RED : COLOURS[1] }), "title", found.text);
  }
  const robot = add(svg, "polygon", "", { points: "8,0 -5,5 -5,-5", fill: "#1d2430" });
  return (pose) => robot.setAttribute("transform", `translate(${pixel(pose)}) rotate(${((heading - pose.trunk[3]) * 180) / Math.PI})`);
}
