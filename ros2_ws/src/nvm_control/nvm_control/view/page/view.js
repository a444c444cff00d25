// Asks for news, and shows it. Text from the robot or a bag is only ever set as textContent.

const NEWS_PERIOD = 60, PATIENCE = 20000, SILENCE = 1500;  // ms
const LABELS = {ending: "What ended the walk: ", cause: "Likeliest cause: ", aftermath: "As it fell, or after: "};
const token = new URLSearchParams(location.search).get("token") ?? "";
const $ = id => document.getElementById(id);

let parts = {};
let clock = null, askedAt = performance.now();  // The server's and ours, of the last news.
let shownTime = 0, trouble = "", playedAt = null, isDue = false, drawnState = "";
const scene = new Scene($("scene"), redraw);

function made(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

function ago(seconds) {
  return seconds < 100 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

async function ask(path, query, options = {}) {
  const address = `${path}?${new URLSearchParams({token, ...query})}`;
  const response = await fetch(address, {...options, signal: AbortSignal.timeout(PATIENCE)});
  if (!response.ok) throw new RangeError(await response.text());
  return response.json();
}

async function hear() {
  const began = performance.now(), time = Number($("slider").value);
  try {
    const news = await ask("news", {time, held: Object.values(parts).map(part => part.key)});
    for (const [name, part] of Object.entries(news.parts)) {
      if (part.content) take(name, part.content);
      part.content ??= parts[name].content;
    }
    [parts, clock, askedAt, shownTime, trouble] = [news.parts, news.clock, began, time, ""];
  } catch (error) {
    trouble = error instanceof RangeError ? error.message : "";
  }
  show();
  if (playedAt !== null) play();
  const isIdle = document.hidden || trouble || performance.now() - askedAt > SILENCE;
  setTimeout(hear, (isIdle ? 500 : NEWS_PERIOD) - (performance.now() - began));
}

function take(name, content) {
  scene.take(name, content);
  if (name === "depth") Object.assign($("picture"), {hidden: !content.picture}, content.picture && {src: content.picture});
  if (name === "bag") showFindings(content);
  if (name === "places") offerPlaces(content.places ?? []);
}

function offerPlaces(places) {
  const chosen = $("place").value;
  $("place").replaceChildren(...places.map(({name, text}) => made("option", {value: name, textContent: text, selected: name === chosen})));
}

function showFindings({duration, findings}) {
  $("slider").max = duration;
  $("slider").value = Math.min(0.5, duration);  // By when there is something to see.
  const buttons = findings.map(({time_s: start, end_s: end, role, text}) => {
    const said = `${start.toFixed(1)} s  ${LABELS[role] ?? ""}${text}`;
    const shared = {className: role, onclick: () => $("slider").value = start};
    const mark = made("button", {...shared, title: said});
    mark.style.left = `calc(${100 * start / duration}% - 4px)`;
    mark.style.width = `${100 * (end - start) / duration}%`;
    const item = made("li");
    item.append(made("button", {...shared, textContent: said}));
    return [mark, item];
  });
  $("marks").replaceChildren(...buttons.map(pair => pair[0]));
  $("findings").replaceChildren(...buttons.map(pair => pair[1]), ...buttons.length ? [] : [made("li", {textContent: "No findings."})]);
}

function play() {
  const slider = $("slider"), now = performance.now();
  slider.value = Number(slider.value) + (now - playedAt) / 1000;
  setPlaying(Number(slider.value) < slider.max - slider.step);
}

function setPlaying(isPlaying) {
  playedAt = isPlaying ? performance.now() : null;
  $("play").textContent = isPlaying ? "Pause" : "Play";
}

function redraw() {
  if (!isDue) scene.drawing.whenFree(draw);
  isDue = true;
}

function draw() {
  isDue = false;
  const box = name => document.querySelector(`#layers [name=${name}]`);
  const isShown = name => box(name === "walked" ? "trail" : OF_THE_ROUND.includes(name) ? "round" : name)?.checked ?? true;
  $("labels").replaceChildren(...scene.draw(parts, isShown, parts.bag ? shownTime : Infinity).map(({text, kind, pixel}) => {
    const label = made("span", {textContent: text, className: kind});
    [label.style.left, label.style.top] = pixel.map(at => `${at}px`);
    return label;
  }));
}

function banner(silence) {
  const errors = Object.entries(parts).filter(([, part]) => part.content.error);
  const silent = {body: "the robot", depth: "depth", memory: "the learned memory", near: "the near map"};
  const stale = Object.keys(silent).find(name => parts[name]?.stale);
  if (trouble) return trouble;
  if (silence > SILENCE) return `No answer from nvm view for ${ago(silence / 1000)}. This is not the robot as it is now.`;
  if (!scene.drawing.gl) return "This browser gives no WebGL 2, so there is no 3D view.";
  if (!parts.body) return parts.bag ? "Nothing was recorded yet." : "Waiting for a robot's joint_states and odom.";
  if (stale) return `Nothing new from ${silent[stale]} for ${ago(parts[stale].shownAge)}.`;
  return errors.map(([name, part]) => `Cannot show ${name}: ${part.content.error}`).join(" ");
}

function show() {
  const silence = performance.now() - askedAt;
  for (const part of Object.values(parts)) {
    part.shownAge = part.age + (parts.bag ? 0 : silence / 1000);
    part.stale = part.lifetime !== null && part.shownAge > part.lifetime;
  }
  for (const field of document.querySelectorAll("[data-part]")) {
    const part = parts[field.dataset.part], text = part ? part.content.text || field.dataset.empty || "–" : "–";
    if (field.textContent !== text) field.textContent = text;
    field.className = !part ? "absent" : part.stale ? "stale" : "";
    field.dataset.age = ago(part?.shownAge ?? 0);
  }
  const said = banner(silence);
  if ($("banner").textContent !== said) Object.assign($("banner"), {textContent: said, hidden: !said});
  $("picture").className = parts.depth && !parts.depth.stale ? "" : "stale";
  $("timeline").hidden = !parts.bag;
  $("time").textContent = `${shownTime.toFixed(2)} s`;
  $("buttons").hidden = !parts.buttons;
  $("errand").hidden = !(parts.buttons?.content.go && parts.places && $("place").length);
  document.querySelector("#layers [name=round]").parentElement.hidden = !parts.taught;
  const state = JSON.stringify([shownTime, Object.values(parts).map(part => [part.key, part.stale])]);
  if (state !== drawnState) redraw();
  drawnState = state;
}

async function press(button) {
  const body = JSON.stringify({button, place: $("place").value, clock});
  let answer = {done: false, text: "no answer from nvm view: use the remote"};
  Object.assign($("answer"), {textContent: "Asking…", className: ""});
  try {
    answer = await ask("press", {}, {method: "POST", headers: {"Content-Type": "application/json"}, body});
  } catch (error) {
    if (error instanceof RangeError) answer.text = error.message;
  }
  const textContent = `${new Date().toLocaleTimeString()}: ${answer.done ? "" : "Not done: "}${answer.text}`;
  Object.assign($("answer"), {textContent, className: answer.done ? "" : "refused"});
}

for (const button of ["halt", "stop", "go"]) $(button).onclick = () => press(button);
$("play").onclick = () => {
  if (Number($("slider").value) >= $("slider").max - $("slider").step) $("slider").value = 0;
  setPlaying(playedAt === null);
};
$("layers").onchange = redraw;
$("scene").addEventListener("webglcontextlost", event => event.preventDefault());
$("scene").addEventListener("webglcontextrestored", () => location.reload());
setInterval(() => performance.now() - askedAt > 500 && show(), 250);  // What is shown ages by itself.
hear();
