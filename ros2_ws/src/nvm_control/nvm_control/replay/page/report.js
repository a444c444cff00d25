const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const duration = Math.max(report.duration_s, 0.1);
const xOf = (time) => LEFT + (Math.min(Math.max(time, 0), duration) / duration) * (RIGHT - LEFT);
const withRole = (role) => report.findings.find((found) => found.role === role);
const [ending, cause] = [withRole("ending"), withRole("cause")];

// The plots in their order, by their first word, each with the kinds of finding that it shows.
const SHOWS = {
  Speed: ["outside_training", "odometry_jump", "state_gap", "halt", "collision", "command_rate", "command_conflict"],
  Guard: ["guard_stop"],
  Tilt: ["fall"],
  Control: ["late_targets"],
  Sliding: ["slip"],
  Largest: ["torque", "motor_off", "motor_hot"],
  Near: ["depth_holes", "depth_blank", "depth_frozen", "drop", "minimum_range"],
  Age: ["depth_latency", "depth_gap", "depth_rate", "clock_offset", "clock_jump"],
};
const LABELS = { ending: "What ended the walk: ", cause: "Likeliest cause: ", aftermath: "As it fell, or after: " };
const shownBy = (title) => SHOWS[title.split(" ")[0]] ?? ["replay_differs"];

function nearest(entries, time) {
  return entries.reduce((a, b) => (Math.abs(b.time_s - time) < Math.abs(a.time_s - time) ? b : a), entries[0]);
}

function show(time) {
  const [picture, pose] = [nearest(report.pictures, time), nearest(report.poses, time)];
  byId("scrubber").value = time;
  for (const cursor of document.querySelectorAll(".cursor")) cursor.setAttribute("x", xOf(time));
  if (pose) {
    drawLegs(byId("legs"), pose);
    moveOnPath(pose);
  }
  if (!picture) return;
  byId("time").textContent = `${picture.time_s.toFixed(2)} s`;
  byId("depth").src = picture.depth;
  byId("terrain").style.visibility = picture.terrain ? "" : "hidden";
  if (picture.terrain) byId("terrain").src = picture.terrain;
}

function plot(parent, title) {
  const spans = report.findings.filter((found) => shownBy(title).includes(found.kind));
  const svg = drawPlot(parent, title, report.plots[title], xOf, duration, spans, ending);
  svg.onclick = (event) => {
    const box = svg.getBoundingClientRect();
    show(((((event.clientX - box.left) / box.width) * 960 - LEFT) / (RIGHT - LEFT)) * duration);
  };
}

function listFindings() {
  const list = byId("findings");
  if (!report.findings.length) add(list, "li", "Nothing wrong was found.", { class: "clean" });
  for (const found of report.findings) {
    const item = add(list, "li", "", { class: found.role });
    const span = found.end_s > found.time_s ? `${found.time_s} to ${found.end_s} s` : `${found.time_s} s`;
    add(item, "button", span).onclick = () => show(found.time_s);
    const words = add(item, "span");
    add(words, "b", LABELS[found.role] ?? "");
    add(words, "span", found.text);
    if (found === ending && found.kind === "fall" && !cause) {
      add(words, "span", " No fault stands out before it: scrub back, and compare the memory with the real ground.");
    }
  }
}

function summary() {
  const { recorded, compared } = report.target_differences;
  const apart = (d) => `at most ${d.max_rad.toPrecision(2)} rad (RMS ${d.rms_rad.toPrecision(2)}) over ${d.steps} steps`;
  return [
    `${report.duration_s} s. Policy ${report.policies[0]} made ${report.latents} latents from ${report.depth_frames} depth frames.`,
    recorded && `Its targets differ from those recorded by ${apart(recorded)}.`,
    report.borrowed_latents && `${report.borrowed_latents} recorded latents stood in for those that the bag could not rebuild exactly.`,
    compared && `Those of policy ${report.policies[1]} differ from its own by ${apart(compared)}.`,
  ].filter(Boolean).join(" ");
}

function listSources() {
  const { mount, lens } = report;
  const used = {
    robot: report.robot,
    mount: `${mount.position.join(", ")} m; ${mount.rpy_degrees.join(", ")}° of roll, pitch and yaw`,
    camera: `${lens.width}x${lens.height}, fx ${lens.fx.toFixed(1)}, fy ${lens.fy.toFixed(1)}`,
    ...report.topics,
  };
  for (const cells of Object.entries(used)) {
    const row = add(byId("topics"), "tr");
    for (const text of cells) add(row, "td", text);
  }
}

function tellRound() {
  byId("round").hidden = false;
  byId("account").textContent = report.round.lines.join("\n");
  byId("plan").parentElement.hidden = !report.round_plan;
  if (report.round_plan) byId("plan").src = report.round_plan;
  byId("legend").textContent = report.round.legend;
}

byId("title").textContent = `Replay of ${report.bag}`;
byId("summary").textContent = summary();
listFindings();
listSources();
if (report.round) tellRound();

const marks = report.findings.filter((found) => found === ending || found.kind === "guard_stop");
const moveOnPath = report.poses.length && drawPath(byId("path"), report.poses, marks.map((found) => [nearest(report.poses, found.time_s), found]));
for (const id of ["legs", "path"]) byId(id).parentElement.hidden = !report.poses.length;
byId("terrain").parentElement.hidden = !report.pictures.some((picture) => picture.terrain);

// The plot that shows the cause comes first.
const place = (title) => (shownBy(title).includes(cause?.kind) ? -1 : Object.keys(SHOWS).indexOf(title.split(" ")[0]));
const titles = Object.keys(report.plots);
for (const title of titles.filter((title) => !title.includes("_joint")).sort((a, b) => place(a) - place(b))) plot(byId("plots"), title);
for (const title of titles.filter((title) => title.includes("_joint"))) add(byId("joint"), "option", title);
byId("joint").hidden = !byId("joint").value;
byId("joint").onchange = () => {
  byId("joint-plot").replaceChildren();
  plot(byId("joint-plot"), byId("joint").value);
  show(+byId("scrubber").value);
};
if (byId("joint").value) byId("joint").onchange();
byId("scrubber").max = duration;
byId("scrubber").oninput = (event) => show(+event.target.value);
show(ending ? Math.max(ending.time_s - 0.5, 0) : 0);
