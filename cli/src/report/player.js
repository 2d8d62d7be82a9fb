// The page: panels, the plot and the controls. The address can set the view, as in
// #t=3.5&look=1&yaw=90&pitch=20&zoom=2, which also starts it paused.

const $ = (id) => document.getElementById(id);
const css = (colour) => `rgb(${colour.join(" ")})`;
const lastFrame = report.frames - 1;
const view = { frame: 0, yaw: 1.2, pitch: 0.25, zoom: 1, playing: false };

function element(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function legend(parent, label, colour) {
  const entry = element(parent, "span");
  Object.assign(element(entry, "i"), { className: "swatch" }).style.background = colour;
  entry.append(label);
}

function fit(canvas, density) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.max(Math.round(size * density), 1));
  Object.assign(canvas, { width, height });
  return canvas.getContext("2d");
}

class Panel {
  constructor({ title, tracks, objects, values }) {
    const figure = element($("panels"), "figure");
    this.canvas = element(figure, "canvas");
    const caption = element(figure, "figcaption");
    element(caption, "span", title);
    this.readout = element(caption, "output");
    this.title = title;
    this.values = values;
    this.tracks = tracks.map((track) => new Track(track));
    this.objects = objects.map((object) => new ObjectTrack(object));
  }

  /** Where to look, and how many metres to take in. */
  subject(bodies) {
    const look = Number($("look").value) - 1;
    const close = bodies.find(({ track }) => track.index === look >> 1);
    if (close) {
      const { palm } = close.track.body.hands[look & 1];
      return [close.pose.place(look & 1 ? bone.rightHand : bone.leftHand, palm), 0.6];
    }
    const hips = bodies.map(({ pose }) => pose.positions[bone.hips]);
    const height = Math.max(0.1, ...bodies.map(({ track }) => track.body.height));
    const centre = scale(hips.reduce(add, [0, 0, 0]), 1 / Math.max(hips.length, 1));
    const spread = Math.max(0, ...hips.map((p) => Math.hypot(p[0] - centre[0], p[2] - centre[2])));
    const rise = 2 * Math.max(0, ...hips.map((p) => p[1] - centre[1]));
    return [[centre[0], Math.max(0.56 * height, centre[1]), centre[2]], Math.max(1.35 * height + rise, 2 * spread + 0.6)];
  }

  draw() {
    // A still picture can afford smooth edges.
    const context = fit(this.canvas, view.playing || dragging ? 1 : 2);
    const bodies = this.tracks.map((track) => ({ track, pose: track.pose(view.frame) })).filter(({ pose }) => pose);
    const [centre, span] = this.subject(bodies);
    const camera = new Camera(centre, view.yaw, view.pitch, (2 * span) / view.zoom, this.canvas.width, this.canvas.height);
    const [solids, ghosts] = [false, true].map((ghost) =>
      bodies.filter(({ track }) => track.ghost === ghost).flatMap(({ track, pose }) => track.solids(pose)));
    solids.push(...this.objects.flatMap((object) => object.solids(view.frame)));
    drawFloor(context, camera, centre, solids);
    context.drawImage(layer.draw(camera, solids), 0, 0);
    context.globalAlpha = 0.35;
    if (ghosts.length) context.drawImage(layer.draw(camera, ghosts), 0, 0);
    const value = this.values[Math.round(view.frame)];
    this.readout.value = value == null ? "" : `${report.measure} ${value.toFixed(1)} cm`;
  }
}

/** Rows differ in colour and columns in shade, so that off stands against on. */
function lineColour(index) {
  const row = Math.floor(index / report.columns), rows = Math.ceil(report.panels.length / report.columns);
  return `hsl(${row === rows - 1 ? 150 : 0} 70% ${55 + (30 * (index % report.columns)) / report.columns}%)`;
}

function drawPlot() {
  const context = fit($("plot"), devicePixelRatio);
  const { clientWidth: width, clientHeight: height } = $("plot");
  context.scale(devicePixelRatio, devicePixelRatio);
  const x = (frame) => PLOT_MARGIN + ((width - PLOT_MARGIN) * frame) / Math.max(lastFrame, 1);
  const y = (value) => height - 8 - ((height - 16) * value) / plotTop;
  Object.assign(context, { font: "12px system-ui, sans-serif", fillStyle: "#a3abba", textAlign: "right", lineWidth: 1.5 });
  for (const value of [0, plotTop / 2, plotTop]) {
    context.fillText(`${value} cm`, PLOT_MARGIN - 6, y(value) + 4);
    context.fillRect(PLOT_MARGIN, y(value), width, 0.25);
  }
  panels.forEach(({ values }, index) => {
    context.strokeStyle = lineColour(index);
    context.beginPath();
    values.forEach((value, frame) => {
      if (value != null) context[values[frame - 1] == null ? "moveTo" : "lineTo"](x(frame), y(value));
    });
    context.stroke();
  });
  context.fillRect(x(view.frame) - 1, 0, 2, height);
}

function draw() {
  panels.forEach((panel) => panel.draw());
  drawPlot();
  $("scrub").value = view.frame;
  $("clock").value = `${(view.frame / report.rate).toFixed(2)} s`;
  $("play").textContent = view.playing ? "Pause" : "Play";
}

function change(changes) {
  Object.assign(view, changes);
  view.frame = clamp(view.frame, 0, lastFrame);
  view.pitch = clamp(view.pitch, -0.4, 1.5);
  view.zoom = clamp(view.zoom, 0.2, 12);
  stale = true;
}

const seek = (frame) => change({ frame: Math.round(frame), playing: false });
const toggle = () => change({ playing: !view.playing, frame: Math.round(view.frame) });

function tick(now, before = now) {
  const advance = ((now - before) / 1000) * report.rate * $("speed").value;
  if (view.playing) change({ frame: (view.frame + advance) % Math.max(lastFrame, 1) });
  if (stale) draw();
  stale = false;
  requestAnimationFrame((next) => tick(next, now));
}

function followAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const number = (key, unit, otherwise) => (Number.isFinite(parseFloat(asked.get(key))) ? parseFloat(asked.get(key)) * unit : otherwise);
  $("look").value = number("look", 1, 0);
  change({
    frame: Math.round(number("t", report.rate, 0)),
    yaw: number("yaw", Math.PI / 180, view.yaw),
    pitch: number("pitch", Math.PI / 180, view.pitch),
    zoom: number("zoom", 1, 1),
    playing: !asked.has("t") && !matchMedia("(prefers-reduced-motion)").matches,
  });
  draw();
}

function onDrag(target, move) {
  target.onpointerdown = (event) => {
    target.setPointerCapture(event.pointerId);
    dragging = true;
    move(event);
  };
  target.onpointermove = (event) => dragging && move(event);
  target.onlostpointercapture = () => {
    dragging = false;
    stale = true;
  };
}

const PLOT_MARGIN = 52;
const layer = new Layer();
const panels = report.panels.map((panel) => new Panel(panel));
const highest = panels.flatMap((panel) => panel.values).reduce((a, b) => Math.max(a, b ?? 0), 1);
const plotTop = highest > 20 ? 20 * Math.ceil(highest / 20) : 2 * Math.ceil(highest / 2);
let stale = false;
let dragging = false;

document.title = `${report.title} · Handfast`;
$("title").textContent = report.title;
$("caption").textContent = report.caption;
$("panels").style.gridTemplateColumns = `repeat(${report.columns}, 1fr)`;
$("panels").style.setProperty("--panel-height", `max(220px, (100vh - 270px) / ${Math.ceil(panels.length / report.columns)})`);
$("scrub").max = lastFrame;
$("look").add(new Option("Look at everyone", 0));
report.bodies.forEach(({ name }, index) => {
  const track = panels.flatMap((panel) => panel.tracks).find((track) => track.index === index);
  if (track) legend($("legend"), name, css(track.colour));
  ["left", "right"].forEach((side, s) => $("look").add(new Option(`${name}: ${side} hand`, 2 * index + s + 1)));
});
if (report.panels.every(({ values }) => values.every((value) => value == null))) {
  $("plot").style.display = $("plot-legend").style.display = "none";
}
element($("plot-legend"), "span", `The ${report.measure} over time:`);
panels.forEach(({ title }, index) => legend($("plot-legend"), title, lineColour(index)));
report.table.forEach((cells, row) => {
  const line = element($("table"), "tr");
  for (const cell of cells) element(line, row ? "td" : "th", cell);
});

$("play").onclick = toggle;
$("scrub").oninput = () => seek(Number($("scrub").value));
$("look").onchange = onresize = () => change({});
onhashchange = followAddress;
onkeydown = (event) => {
  if (event.target !== document.body) return;
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (step) seek(view.frame + step);
  else if (event.key === " ") toggle();
  else return;
  event.preventDefault();
};
onDrag($("plot"), (event) => seek(((event.offsetX - PLOT_MARGIN) / ($("plot").clientWidth - PLOT_MARGIN)) * lastFrame));
for (const { canvas } of panels) {
  onDrag(canvas, (event) => change({ yaw: view.yaw - event.movementX / 150, pitch: view.pitch + event.movementY / 150 }));
  canvas.onwheel = (event) => {
    event.preventDefault();
    change({ zoom: view.zoom * Math.exp(-event.deltaY / 600) });
  };
}
followAddress();
requestAnimationFrame(tick);
