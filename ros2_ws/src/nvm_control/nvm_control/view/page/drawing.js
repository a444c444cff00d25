"use strict";
// Drawing with WebGL 2, and a camera that circles a point. Metres, z up; a pose is x y z w x y z.

const VERTEX = `#version 300 es
layout(location = 0) in vec3 vertex;
layout(location = 1) in vec4 cell;  // Its base and its height, in units.
layout(location = 2) in vec3 paint;
uniform mat4 camera;
uniform vec3 origin;  // From the point that the camera circles, so that floats stay exact.
uniform vec4 turn;
uniform float unit, side, dot_size;
out vec3 place, colour;
void main() {
  vec3 own = unit * cell.xyz + vertex * vec3(side, side, unit * cell.w);
  place = origin + own + 2.0 * cross(turn.yzw, cross(turn.yzw, own) + turn.x * own);
  gl_Position = camera * vec4(place, 1);
  gl_PointSize = dot_size;
  colour = paint;
}`;
const FRAGMENT = `#version 300 es
precision highp float;
in vec3 place, colour;
uniform bool lit, stale;
out vec4 pixel;
void main() {
  vec3 normal = normalize(cross(dFdx(place), dFdy(place)));
  vec3 shaded = colour * (lit ? 0.68 + 0.42 * dot(normal, vec3(-0.3, -0.48, 0.82)) : 1.0);
  pixel = vec4(stale ? vec3(0.62 + 0.3 * shaded.g) : shaded, 1);
}`;
const UNTURNED = [1, 0, 0, 0];
const FOCAL = 2.2;  // In halves of the picture's shorter side.

class Drawing {
  constructor(canvas, onChange) {
    Object.assign(this, {canvas, centre: [0, 0, 0], yaw: -2.2, pitch: 0.6, distance: 3.2, free: Promise.resolve()});
    this.steerBy(canvas, onChange);
    const gl = this.gl = canvas.getContext("webgl2");
    if (!gl) return;
    const program = gl.createProgram();
    for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
      const shader = gl.createShader(kind);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
    }
    gl.linkProgram(program);
    gl.useProgram(program);
    gl.enable(gl.DEPTH_TEST);
    const names = ["camera", "origin", "turn", "unit", "side", "dot_size", "lit", "stale"];
    this.uniforms = Object.fromEntries(names.map(name => [name, gl.getUniformLocation(program, name)]));
  }

  steerBy(canvas, onChange) {
    const fingers = new Map();
    const spread = () => {
      const [a, b] = fingers.values();
      return Math.hypot(a[0] - b[0], a[1] - b[1]) + 1;
    };
    const zoom = factor => this.distance = Math.min(Math.max(this.distance * factor, 0.8), 400);
    canvas.onpointerdown = event => {
      canvas.setPointerCapture(event.pointerId);
      fingers.set(event.pointerId, [event.clientX, event.clientY]);
    };
    canvas.onpointerup = canvas.onpointercancel = event => fingers.delete(event.pointerId);
    canvas.onpointermove = event => {
      const was = fingers.get(event.pointerId), before = fingers.size > 1 && spread();
      if (!was) return;
      fingers.set(event.pointerId, [event.clientX, event.clientY]);
      if (before) {
        zoom(before / spread());
      } else {
        this.yaw -= (event.clientX - was[0]) / 150;
        this.pitch = Math.min(Math.max(this.pitch + (event.clientY - was[1]) / 150, -0.2), 1.57);
      }
      onChange();
    };
    canvas.addEventListener("wheel", event => {
      event.preventDefault();
      zoom(1.15 ** Math.sign(event.deltaY));
      onChange();
    }, {passive: false});
    new ResizeObserver(onChange).observe(canvas);
  }

  // Without a GPU a picture is slow. Drawing then takes half of the time, and the buttons stay quick.
  whenFree(draw) {
    this.free = this.free.then(async () => {
      const {gl} = this, pause = ms => new Promise(over => setTimeout(over, ms));
      await new Promise(requestAnimationFrame);
      const began = performance.now();
      draw();
      if (!gl) return;
      const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0);
      gl.flush();
      while (fence && gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED) await pause(4);
      gl.deleteSync(fence);
      await pause(Math.min(performance.now() - began, 1000));
    }).catch(reportError);
  }

  // A thing to draw: its `vertices` once in one `colour`, or once for each of `rows` and `colours`.
  thing({mode, vertices, faces, rows, colours, ...rest}) {
    const gl = this.gl, array = gl.createVertexArray(), buffers = [];
    const load = (target, values) => {
      buffers.push(gl.createBuffer());
      gl.bindBuffer(target, buffers.at(-1));
      gl.bufferData(target, values, gl.STATIC_DRAW);
    };
    gl.bindVertexArray(array);
    [[vertices, 3, gl.FLOAT], [rows, 4, gl.SHORT], [colours, 3, gl.UNSIGNED_BYTE]].forEach(
      ([values, size, type], slot) => {
        if (!values) return;
        load(gl.ARRAY_BUFFER, values);
        gl.enableVertexAttribArray(slot);
        gl.vertexAttribPointer(slot, size, type, values === colours, 0, 0);
        gl.vertexAttribDivisor(slot, slot && vertices ? 1 : 0);
      });
    if (faces) load(gl.ELEMENT_ARRAY_BUFFER, faces);
    const count = faces?.length ?? (vertices ? vertices.length / 3 : rows.length / 4);
    const copies = rows && vertices ? rows.length / 4 : 1;
    return {mode: gl[mode], array, buffers, count, copies, indexed: Boolean(faces), ...rest};
  }

  forget(things) {
    for (const {array, buffers} of things) {
      this.gl.deleteVertexArray(array);
      buffers.forEach(buffer => this.gl.deleteBuffer(buffer));
    }
  }

  // The rows of the matrix from a place near `centre` to clip space.
  rows() {
    const {yaw, pitch, distance, canvas: {clientWidth: width, clientHeight: height}} = this;
    const back = [Math.cos(yaw) * Math.cos(pitch), Math.sin(yaw) * Math.cos(pitch), Math.sin(pitch)];
    const up = [-Math.cos(yaw) * Math.sin(pitch), -Math.sin(yaw) * Math.sin(pitch), Math.cos(pitch)];
    const focal = FOCAL * Math.min(width, height), ahead = [...back.map(part => -part), distance];
    return [
      [-Math.sin(yaw), Math.cos(yaw), 0, 0].map(part => part * focal / width),
      [...up, 0].map(part => part * focal / height),
      [...ahead.slice(0, 3), 0.8 * distance],  // All from a tenth of the distance on is drawn.
      ahead,
    ];
  }

  // In pixels from the top left, or null behind the camera.
  pixelOf(place) {
    const own = [...place.map((part, axis) => part - this.centre[axis]), 1];
    const [x, y, , w] = this.rows().map(row => row.reduce((sum, part, i) => sum + part * own[i], 0));
    return w > 0 ? [(1 + x / w) * this.canvas.clientWidth / 2, (1 - y / w) * this.canvas.clientHeight / 2] : null;
  }

  clear() {
    const {gl, canvas} = this, ratio = Math.min(devicePixelRatio, 2);
    const size = [canvas.clientWidth, canvas.clientHeight].map(side => Math.round(side * ratio));
    if (size[0] !== canvas.width || size[1] !== canvas.height) [canvas.width, canvas.height] = size;
    gl.viewport(0, 0, ...size);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    gl.uniformMatrix4fv(this.uniforms.camera, true, this.rows().flat());
    gl.uniform1f(this.uniforms.dot_size, 2.5 * ratio);
  }

  draw(thing, changes = {}) {
    const {gl, uniforms} = this;
    const {origin = [0, 0, 0], turn = UNTURNED, unit = 1, side = 1, colour = [0, 0, 0], lit, stale, count} =
      {...thing, ...changes};
    gl.bindVertexArray(thing.array);
    gl.vertexAttrib4f(1, 0, 0, 0, 1);
    gl.vertexAttrib3fv(2, colour);
    gl.uniform3fv(uniforms.origin, origin.map((part, axis) => part - this.centre[axis]));
    gl.uniform4fv(uniforms.turn, turn);
    gl.uniform1f(uniforms.unit, unit);
    gl.uniform1f(uniforms.side, side);
    gl.uniform1i(uniforms.lit, Boolean(lit));
    gl.uniform1i(uniforms.stale, Boolean(stale));
    if (thing.indexed) gl.drawElements(thing.mode, count, gl.UNSIGNED_INT, 0);
    else gl.drawArraysInstanced(thing.mode, 0, count, thing.copies);
  }
}
