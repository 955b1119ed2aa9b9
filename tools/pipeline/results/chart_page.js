"use strict";
(() => {
  const byId = (id) => document.getElementById(id);
  const data = JSON.parse(byId("pipeline").textContent);
  const canvas = document.querySelector("#chart canvas");
  const context = canvas.getContext("2d");
  const count = (number) => Math.round(number).toLocaleString("en");
  const ink = "#1c2430";
  const axisHeight = 28;
  const reach = 4;  // In pixels.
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
    const arrow = {from, set, to, wait, id, begin: lanes[from].ends[set], end: lanes[to].starts[wait]};
    arrows.push(arrow);
    lanes[from].flags.set(set, arrow);
    lanes[to].flags.set(wait, arrow);
  }

  const view = {begin: 0, length: total, left: 0, width: 1};
  let selected = null;  // The number of a lane, and a position in it.
  let range = null;  // The cycles between which the pointer is being dragged to zoom.
  const selectedFlag = () => selected && lanes[selected.lane].flags.get(selected.position);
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

  function drawSelection() {
    context.strokeStyle = context.fillStyle = "#d6246e";
    context.lineWidth = 2.5;
    const outline = (lane, position) => {
      const [left, right] = [xOf(lanes[lane].starts[position]), xOf(lanes[lane].ends[position])];
      context.strokeRect(left - 3, middleOf(lane) - barHeight / 2 - 3, right - left + 6, barHeight + 6);
    };
    const flag = selectedFlag();
    if (flag) {
      outline(flag.from, flag.set);
      outline(flag.to, flag.wait);
      drawArrow(flag);
    } else if (selected) {
      outline(selected.lane, selected.position);
    }
    context.fillStyle = "#2563c933";
    if (range) context.fillRect(xOf(range[0]), 0, xOf(range[1]) - xOf(range[0]), canvas.height);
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
    drawSelection();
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

  function showCycles(begin, end, margin = 0) {
    const length = Math.min(total, Math.max((end - begin) * (1 + 2 * margin), 10));
    show((begin + end - length) / 2, length);
  }

  // The view that holds the selected instruction, or both ends of its flag.
  function zoomToSelection() {
    const flag = selectedFlag();
    const [first, last] = flag ? [[flag.from, flag.set], [flag.to, flag.wait]] : Array(2).fill([selected.lane, selected.position]);
    showCycles(lanes[first[0]].starts[first[1]], lanes[last[0]].ends[last[1]], 1);
  }

  function otherEnd() {
    const flag = selectedFlag();
    const isSet = flag.from === selected.lane && flag.set === selected.position;
    return isSet ? {lane: flag.to, position: flag.wait, name: "wait"} : {lane: flag.from, position: flag.set, name: "set"};
  }

  function select(place) {
    selected = place;
    byId("selection").hidden = !selected;
    byId("other-end").hidden = !selectedFlag();
    if (selected) {
      const lane = lanes[selected.lane];
      byId("selected").textContent = `${lane.name} · ${tipText(lane, selected.position).replaceAll("\n", " · ")}`;
    }
    if (selectedFlag()) byId("other-end").textContent = `Go to its ${otherEnd().name} (F)`;
    draw();
  }

  function followFlag() {
    if (!selectedFlag()) return;
    select(otherEnd());
    const cycle = lanes[selected.lane].starts[selected.position];
    if (cycle < view.begin || cycle > view.begin + view.length) show(cycle - view.length / 2, view.length);
    const y = canvas.getBoundingClientRect().top + middleOf(selected.lane);
    if (y < 0 || y > innerHeight - 60) scrollBy(0, y - innerHeight / 2);
  }

  // A flag is thinner than a pixel at most scales, so one near the pointer wins. A stall belongs to the instruction
  // after it.
  function placeAt({offsetX, offsetY}) {
    const number = Math.floor((offsetY - axisHeight) / laneHeight);
    const lane = lanes[number];
    if (!lane || offsetX < view.left - reach) return null;
    let [position, nearest] = [firstEndingAfter(lane, cycleAt(offsetX)), Infinity];
    const last = cycleAt(offsetX + reach);
    for (let near = firstEndingAfter(lane, cycleAt(offsetX - reach)); near < lane.size && lane.starts[near] <= last; near++) {
      const distance = Math.abs(xOf((lane.starts[near] + lane.ends[near]) / 2) - offsetX);
      if (lane.flags.has(near) && distance < nearest) [position, nearest] = [near, distance];
    }
    return position < lane.size ? {lane: number, position} : null;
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

  function showTip({offsetX, offsetY}) {
    const tip = byId("tip");
    const place = placeAt({offsetX, offsetY});
    tip.hidden = !place;
    if (tip.hidden) return;
    tip.textContent = tipText(lanes[place.lane], place.position);
    tip.style.left = `${Math.max(0, Math.min(offsetX + 14, canvas.clientWidth - tip.offsetWidth))}px`;
    tip.style.top = `${offsetY + 18}px`;
  }

  let grabbed = null;
  canvas.addEventListener("pointerdown", (event) => {
    grabbed = {cycle: cycleAt(event.offsetX), x: event.offsetX, zooms: event.shiftKey || event.offsetY < axisHeight};
    canvas.setPointerCapture(event.pointerId);
  });
  canvas.addEventListener("pointerup", (event) => {
    const dragged = range;
    range = null;
    if (dragged) showCycles(Math.min(...dragged), Math.max(...dragged));
    else if (grabbed && !grabbed.moved) select(placeAt(event));
  });
  canvas.addEventListener("lostpointercapture", () => (grabbed = range = null));
  canvas.addEventListener("pointermove", (event) => {
    if (grabbed === null) return showTip(event);
    grabbed.moved ||= Math.abs(event.offsetX - grabbed.x) > reach;
    if (!grabbed.moved) return;
    if (grabbed.zooms) range = [grabbed.cycle, cycleAt(event.offsetX)];
    show(view.begin + (grabbed.zooms ? 0 : grabbed.cycle - cycleAt(event.offsetX)), view.length);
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
  // Buttons and keys zoom about the selected instruction, so that it stays in view.
  function zoomBy(factor) {
    const cycle = selected ? lanes[selected.lane].starts[selected.position] : NaN;
    zoom(factor, cycle >= view.begin && cycle <= view.begin + view.length ? cycle : undefined);
  }
  const keys = {"+": () => zoomBy(2), "=": () => zoomBy(2), "-": () => zoomBy(0.5), f: followFlag, F: followFlag, Escape: () => select(null)};
  addEventListener("keydown", ({key, ctrlKey, metaKey}) => ctrlKey || metaKey || keys[key]?.());
  byId("other-end").addEventListener("click", followFlag);
  byId("zoom-selected").addEventListener("click", zoomToSelection);
  byId("zoom-in").addEventListener("click", () => zoomBy(2));
  byId("zoom-out").addEventListener("click", () => zoomBy(0.5));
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
