"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("pipeline").textContent);
  const canvas = document.querySelector("#chart canvas");
  const context = canvas.getContext("2d");
  const count = (number) => Math.round(number).toLocaleString("en");
  const ink = "#1c2430";
  const axisHeight = 28;
  const laneHeight = Math.max(4, Math.min(data.lanes.length > 14 ? 30 : 52, 15000 / data.lanes.length));
  const barHeight = laneHeight * 0.56;
  const total = Math.max(data.total, 1);

  const lanes = data.lanes.map(({name, instructions}) => {
    const size = instructions.length / 3;
    const lane = {name, size, starts: new Float64Array(size), ends: new Float64Array(size), flags: new Map()};
    lane.stall = (position) => instructions[3 * position];
    lane.description = (position) => data.descriptions[instructions[3 * position + 1]];
    lane.critical = (position) => instructions[3 * position + 2] === 1;
    for (let position = 0, time = 0; position < size; position++) {
      lane.starts[position] = time += lane.stall(position);
      lane.ends[position] = time += lane.description(position).cycles;
    }
    return lane;
  });

  const arrows = [];
  for (let at = 0; at < data.arrows.length; at += 5) {
    const [from, set, to, wait, id] = data.arrows.slice(at, at + 5);
    const arrow = {from, to, id, begin: lanes[from].ends[set], end: lanes[to].starts[wait]};
    arrows.push(arrow);
    lanes[from].flags.set(set, arrow);
    lanes[to].flags.set(wait, arrow);
  }

  const view = {begin: 0, length: total, left: 0, width: 1};
  const xOf = (cycle) => view.left + ((cycle - view.begin) / view.length) * view.width;
  const cycleAt = (x) => view.begin + ((x - view.left) / view.width) * view.length;
  const middleOf = (lane) => axisHeight + (lane + 0.5) * laneHeight;

  function firstEndingAfter(lane, cycle) {
    let [low, high] = [0, lane.size];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (lane.ends[middle] > cycle) high = middle;
      else low = middle + 1;
    }
    return low;
  }

  function drawAxis(height) {
    const rough = Math.max(1, (view.length * 110) / view.width);
    const magnitude = 10 ** Math.floor(Math.log10(rough));
    const step = magnitude * [1, 2, 5, 10].find((factor) => factor * magnitude >= rough);
    context.textAlign = "center";
    for (let cycle = Math.ceil(view.begin / step) * step; cycle <= view.begin + view.length; cycle += step) {
      context.fillStyle = "#e4e8ee";
      context.fillRect(Math.floor(xOf(cycle)), axisHeight, 1, height);
      context.fillStyle = "#5b6675";
      context.fillText(count(cycle), xOf(cycle), axisHeight / 2);
    }
  }

  function drawInstruction(lane, position, y) {
    const {name, kind} = lane.description(position);
    const left = Math.max(xOf(lane.starts[position]), view.left - 2);
    const width = Math.max(Math.min(xOf(lane.ends[position]), view.left + view.width + 2) - left, 1);
    const box = [left, y - barHeight / 2, width, barHeight];
    context.globalAlpha = byId("only-critical").checked && !lane.critical(position) ? 0.15 : 1;
    context.fillStyle = data.kinds[kind].color;
    context.fillRect(...box);
    if (width < 4) return;
    context.strokeStyle = lane.critical(position) ? ink : "#fff";
    context.lineWidth = lane.critical(position) ? 1.5 : 0.7;
    context.strokeRect(...box);
    const label = name.replace(/^MOV-(.*)_TO_/, "$1>");
    context.fillStyle = "#fff";
    if (context.measureText(label).width + 6 < width) context.fillText(label, left + width / 2, y);
  }

  // Past a few instructions in one pixel it moves on to the next, so a frame costs the same for any program.
  function drawLane(lane, y) {
    let [pixel, drawnThere] = [-1, 0];
    for (let position = firstEndingAfter(lane, view.begin); position < lane.size; position++) {
      const x = Math.floor(xOf(lane.ends[position]));
      if (lane.starts[position] > view.begin + view.length) break;
      [pixel, drawnThere] = [x, x === pixel ? drawnThere + 1 : 0];
      if (drawnThere > 3) position = Math.max(position, firstEndingAfter(lane, cycleAt(x + 1)) - 1);
      else if (drawnThere === 0 || !lane.flags.has(position)) drawInstruction(lane, position, y);
    }
    context.globalAlpha = 1;
  }

  function drawArrow({from, to, begin, end}) {
    const edge = (Math.sign(to - from) * barHeight) / 2;
    const [tail, tip] = [[xOf(begin), middleOf(from) + edge], [xOf(end), middleOf(to) - edge]];
    const angle = Math.atan2(tip[1] - tail[1], tip[0] - tail[0]);
    context.beginPath();
    context.moveTo(...tail);
    context.lineTo(...tip);
    context.stroke();
    context.beginPath();
    context.moveTo(...tip);
    for (const turn of [0.42, -0.42]) context.lineTo(tip[0] - 7 * Math.cos(angle + turn), tip[1] - 7 * Math.sin(angle + turn));
    context.fill();
  }

  // Where they would hide the chart, one stands for its neighbours.
  function drawArrows() {
    const visible = arrows.filter(({begin, end}) => end >= view.begin && begin <= view.begin + view.length);
    const taken = new Set();
    context.strokeStyle = context.fillStyle = ink;
    context.lineWidth = 0.9;
    for (const arrow of visible) {
      const place = visible.length > 300 ? Math.floor(Math.max(xOf(arrow.begin), 0) / 24) : taken.size;
      const key = (place * lanes.length + arrow.from) * lanes.length + arrow.to;
      if (!taken.has(key)) drawArrow(arrow);
      taken.add(key);
    }
    return `; ${count(taken.size)} of ${count(visible.length)} flag arrows`;
  }

  function draw() {
    const [width, height] = [canvas.clientWidth, axisHeight + lanes.length * laneHeight + 6];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = "12px system-ui, sans-serif";
    context.textBaseline = "middle";
    const widestName = lanes.reduce((most, {name}) => Math.max(most, context.measureText(name).width), 0);
    view.left = Math.min(widestName + 24, width / 3);
    view.width = width - view.left - 32;

    context.fillStyle = ink;
    lanes.forEach(({name}, lane) => context.fillText(name, 12, middleOf(lane), view.left - 20));
    drawAxis(height - axisHeight - 6);
    context.beginPath();
    context.rect(view.left - 3, axisHeight, view.width + 6, height);
    context.clip();
    lanes.forEach((lane, number) => drawLane(lane, middleOf(number)));
    const aboutArrows = byId("show-arrows").checked ? drawArrows() : "";
    byId("view").textContent = `Cycles ${count(view.begin)} to ${count(view.begin + view.length)}${aboutArrows}`;
  }

  function show(begin, length) {
    view.length = length;
    view.begin = Math.max(0, Math.min(begin, total - length));
    byId("tip").hidden = true;
    draw();
  }

  function zoom(factor, fixed = view.begin + view.length / 2) {
    const length = Math.min(total, Math.max(view.length / factor, 10));
    show(fixed - ((fixed - view.begin) * length) / view.length, length);
  }

  function tipText(lane, position) {
    const {name, cycles, site, amount} = lane.description(position);
    const flag = lane.flags.get(position);
    return [
      `${name}: ${flag ? `${lanes[flag.from].name} to ${lanes[flag.to].name}, id ${flag.id}` : amount}`,
      `Cycles ${count(lane.starts[position])} to ${count(lane.ends[position])} (${count(cycles)})`,
      lane.stall(position) > 0 && `After a stall of ${count(lane.stall(position))}`,
      lane.critical(position) && "On the critical path",
      site,
    ].filter(Boolean).join("\n");
  }

  // A stall belongs to the instruction after it.
  function showTip({offsetX, offsetY}) {
    const tip = byId("tip");
    const lane = lanes[Math.floor((offsetY - axisHeight) / laneHeight)];
    const position = lane && offsetX >= view.left ? firstEndingAfter(lane, cycleAt(offsetX)) : -1;
    tip.hidden = position < 0 || position === lane.size;
    if (tip.hidden) return;
    tip.textContent = tipText(lane, position);
    tip.style.left = `${Math.max(0, Math.min(offsetX + 14, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${offsetY + 18}px`;
  }

  let grabbed = null;
  canvas.addEventListener("pointerdown", (event) => {
    grabbed = cycleAt(event.offsetX);
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("lostpointercapture", () => (grabbed = null));
  canvas.addEventListener("pointermove", (event) => {
    if (grabbed === null) showTip(event);
    else show(view.begin + grabbed - cycleAt(event.offsetX), view.length);
  });
  canvas.addEventListener("pointerleave", () => (byId("tip").hidden = true));
  canvas.addEventListener("dblclick", (event) => zoom(4, cycleAt(event.offsetX)));
  canvas.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.4 : 1 / 1.4, cycleAt(event.offsetX));
  }, {passive: false});
  canvas.addEventListener("keydown", ({key}) => {
    const direction = {ArrowLeft: -1, ArrowRight: 1}[key];
    if (direction) show(view.begin + (direction * view.length) / 5, view.length);
  });
  byId("zoom-in").addEventListener("click", () => zoom(2));
  byId("zoom-out").addEventListener("click", () => zoom(0.5));
  byId("zoom-all").addEventListener("click", () => show(0, total));
  for (const id of ["show-arrows", "only-critical"]) byId(id).addEventListener("change", draw);
  addEventListener("resize", draw);

  for (const {name, color} of data.kinds) {
    const entry = byId("legend").appendChild(document.createElement("span"));
    entry.textContent = name;
    entry.style.borderColor = color;
  }
  draw();
})();
