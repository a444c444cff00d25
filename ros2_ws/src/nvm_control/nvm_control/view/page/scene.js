// The parts that have a place in space, as things to draw and labels to put on them.

const SQUARE = [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]];
const TRIANGLES = [0, 1, 2, 0, 2, 3];
const LID = TRIANGLES.flatMap(corner => [...SQUARE[corner], 1]);
const TILE = new Float32Array(LID.map(part => 1.25 * part));  // Tiles overlap, or cracks would show.
const COLUMN = new Float32Array([...LID, ...SQUARE.flatMap((from, side) => {
  const to = SQUARE[(side + 1) % 4];
  return TRIANGLES.flatMap(corner => [[...from, 0], [...to, 0], [...to, 1], [...from, 1]][corner]);
})]);
const BEARINGS = {AHEAD: 0, LEFT: Math.PI / 2, BEHIND: Math.PI, RIGHT: -Math.PI / 2};
const GUARD_RADIUS = 0.55;
const WALKED = [0.09, 0.38, 0.85], TAUGHT = [0.09, 0.64, 0.29];
const OF_THE_ROUND = ["taught", "walked", "storeys", "places"];  // In its frame, which `placing` gives.

function decoded(text, Kind) {
  const letters = atob(text), bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return new Kind(bytes.buffer);
}

function rowsOf(values, width) {
  return Array.from({length: values.length / width}, (_, row) => values.subarray(width * row, width * (row + 1)));
}

function placed([x, y, z], pose) {
  const yaw = 2 * Math.atan2(pose[6], pose[3]), [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [pose[0] + cos * x - sin * y, pose[1] + sin * x + cos * y, pose[2] + z];
}

class Scene {
  constructor(canvas, onChange) {
    this.drawing = new Drawing(canvas, onChange);
    this.things = {};  // By part.
    if (!this.drawing.gl) return;
    const arc = Array.from({length: 17}, (_, i) => (i - 8) / 14).flatMap(bearing =>
      [-0.2, -0.1].flatMap(z => [GUARD_RADIUS * Math.cos(bearing), GUARD_RADIUS * Math.sin(bearing), z]));
    this.arc = this.drawing.thing({mode: "TRIANGLE_STRIP", vertices: new Float32Array(arc)});
  }

  take(name, content) {
    if (!this.drawing.gl) return;
    this.drawing.forget(this.things[name] ?? []);
    this.things[name] = [
      ...content.cells ? this.cells(content.cells) : [],
      ...content.points ? [this.ribbon(content.points, name === "taught" ? TAUGHT : WALKED)] : [],
      ...(content.pieces ?? []).map(({vertices, faces, ...piece}) => this.drawing.thing({
        mode: "TRIANGLES", vertices: decoded(vertices, Float32Array), faces: decoded(faces, Uint32Array), lit: true, ...piece,
      })),
    ];
  }

  // Those with no height come first, and cost a sixth as much to draw.
  cells({rows, colours, ...rest}) {
    [rows, colours] = [decoded(rows, Int16Array), decoded(colours, Uint8Array)];
    if (!rest.side) return [this.drawing.thing({mode: "POINTS", rows, colours, ...rest})];
    let flat = 0;
    while (rows[4 * flat + 3] === 0) flat++;
    return [[TILE, 0, flat], [COLUMN, flat, rows.length / 4]].map(([vertices, from, to]) => this.drawing.thing({
      mode: "TRIANGLES", vertices, rows: rows.subarray(4 * from, 4 * to),
      colours: colours.subarray(3 * from, 3 * to), lit: vertices === COLUMN, ...rest,
    }));
  }

  // From rows of x, y, z and a time. Its spine is a line, which shows from any distance.
  ribbon(text, colour) {
    const points = rowsOf(decoded(text, Float32Array), 4), half = colour === WALKED ? 0.012 : 0.03;
    const z = colour === WALKED ? 0.005 : 0;
    const edges = points.flatMap((point, i) => {
      const [from, to] = [points[i - 1] ?? point, points[i + 1] ?? point];
      const way = Math.atan2(to[1] - from[1], to[0] - from[0]);
      return [-half, half].flatMap(by => [point[0] - by * Math.sin(way), point[1] + by * Math.cos(way), point[2] + z]);
    });
    const times = points.map(point => point[3]);
    return this.drawing.thing({mode: "TRIANGLE_STRIP", vertices: new Float32Array(edges), colour, times});
  }

  // `parts` hold their `content` and whether they are `stale`. Returns the labels.
  draw(parts, isShown, time) {
    const {drawing} = this, links = parts.body?.content.links;
    if (!drawing.gl) return [];
    drawing.clear();
    if (!links) return [];
    drawing.centre = links[0].slice(0, 3);
    const placing = parts.placing?.content.pose;
    for (const name of Object.keys(parts).filter(isShown)) {
      const isOfRound = OF_THE_ROUND.includes(name);
      // A round's own path, which its localising has corrected, takes the place of the odometry's.
      if (isOfRound ? !placing : name === "trail" && parts.walked && placing && !parts.placing.stale) continue;
      const {stale} = parts[isOfRound ? "placing" : name === "figure" ? "body" : name];
      for (const thing of this.things[name]) {
        const pose = isOfRound ? [...placed(thing.origin ?? [0, 0, 0], placing), ...placing.slice(3)] : links[thing.link];
        const changes = {stale, ...pose && {origin: pose.slice(0, 3), turn: pose.slice(3)}};
        if (thing.times) {
          changes.count = 2 * thing.times.filter(passed => passed <= time).length;
          drawing.draw({...thing, mode: drawing.gl.LINE_STRIP}, changes);
        }
        drawing.draw(thing, changes);
      }
    }
    const places = isShown("places") && placing && parts.places?.content.places || [];
    const labels = places.map(({text, at}) => ({text, at: placed(at, placing), kind: "place"}));
    labels.push(...this.guard(parts.guard, links[0]));
    return labels.map(label => ({...label, pixel: drawing.pixelOf(label.at)})).filter(label => label.pixel);
  }

  guard(part, [x, y, z, w, i, j, k]) {
    if (!part?.content.side || part.stale) return [];
    const {text, action, side} = part.content;
    const bearing = Math.atan2(2 * (i * j + w * k), 1 - 2 * (j * j + k * k)) + BEARINGS[side];
    const colour = action === "STOP" ? [0.77, 0.19, 0.17] : [1, 0.72, 0.1];
    this.drawing.draw(this.arc, {origin: [x, y, z], turn: [Math.cos(bearing / 2), 0, 0, Math.sin(bearing / 2)], colour});
    const at = [x + GUARD_RADIUS * Math.cos(bearing), y + GUARD_RADIUS * Math.sin(bearing), z + 0.15];
    return [{text, at, kind: `guard ${action}`}];
  }
}
