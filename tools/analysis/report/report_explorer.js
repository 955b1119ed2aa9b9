"use strict";
// The panel that leads from a verdict to a rank, its late steps, one call and its stack; and the links and the search
// that open it.
(() => {
  const {element, link, count, counted, duration, exact, numberCell, timeCell, table, bar, report} = elements;
  const mostMatches = 12;
  const ranks = new Map(report.ranks.map((rank) => [rank.rank, rank]));
  const communicators = new Map(report.communicators.map((comm) => [comm.name, comm]));
  const hosts = new Set(report.ranks.map(({host}) => host).filter(Boolean));
  const hasStages = report.ranks.some(({stage}) => stage > 0);
  const hang = report.hang ?? {culprits: [], suspects: [], stacks: []};

  const note = (...text) => element("p", {class: "note"}, text);
  const heading = (text) => element("h3", {}, text);
  const rankLink = (rank, text = rank) => (ranks.has(rank) ? link({rank}, text) : String(text));
  const hostLink = (host) => (hosts.has(host) ? link({host}, host) : "");
  const commLink = (comm) => link({comm}, comm);
  const stepName = ({step}) => (step === null ? "Unknown step" : `${report.steps_inferred ? "Inferred step" : "Step"} ${step}`);
  const placeOf = ({rank, step}) => ({rank, step: step ?? "unknown"});
  const callName = ({op, number}) => `${op} #${number}`;
  const stragglerOf = (rank) => [...report.culprits, ...report.stalls, ...report.masked].find((one) => one.rank === rank);
  const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
  const waited = report.launch_only ? "Launched later by" : "Others waited";

  /** Each fact is a label and its value. A time is given as {ns}. */
  function facts(...pairs) {
    const valueOf = (value) =>
      value.ns === undefined ? element("dd", {}, value) : element("dd", {"data-v": value.ns}, duration(value.ns));
    const known = pairs.filter(([, value]) => (value || value === 0) && value.ns !== null);
    return element("dl", {class: "facts"}, known.map(([label, value]) => element("div", {}, element("dt", {}, label), valueOf(value))));
  }
  const time = (ns) => ({ns: ns ?? null});

  const findings = new Map([
    ...report.victims.map((rank) => [rank, "victim"]),
    ...report.suspects.map((rank) => [rank, "suspect"]),
    ...report.culprits.map(({rank}) => [rank, "culprit"]),
    ...hang.suspects.map((rank) => [rank, "hang suspect"]),
    ...hang.culprits.map(({rank}) => [rank, "hang culprit"]),
  ]);

  function rankTable(id, members) {
    return table(id, ["Rank", "Host", "Finding", "Excess", "Wait"], members.map((number) => {
      const rank = ranks.get(number);
      return [numberCell(number, rankLink(number, number ?? "unknown")), rank ? hostLink(rank.host) : "not read",
              findings.get(number), timeCell(rank?.excess), timeCell(rank?.wait)];
    }));
  }

  function stackOf(rank) {
    const frames = (stack) => element("ol", {class: "stack"}, stack.map((frame) =>
      element("li", {}, element("b", {}, frame.function), ` ${frame.file}:${frame.line}`)));
    const last = hang.stacks.find((group) => group.ranks.includes(rank))?.stack ?? [];
    const straggler = stragglerOf(rank);
    const parts = [];
    if (last.length > 0) parts.push(note("Where its Python was last seen, the innermost frame first."), frames(last));
    if (straggler?.stack.length > 0) {
      parts.push(note("Where its Python spent more time than its peers' while it was slow, the innermost frame first."),
                 frames(straggler.stack));
    }
    if (parts.length === 0) {
      parts.push(note(!straggler ? "Stacks are kept only for ranks that are proven slow, and for a hung job."
                      : straggler.on_card ? "It lost the time on its card, so no stack of its host explains it."
                      : "The data has no Python stack that explains its delay."));
    }
    return element("section", {id: "stack"}, heading("Stack"), parts);
  }

  function lateStepTable(steps, label, nameOf) {
    const full = largest(steps.map(({delay}) => delay));
    return table("late-steps", [label, waited, "", "Calls", "Step time"], steps.map((step) => [
      nameOf(step), timeCell(step.delay), bar(full, [["wait", 0, step.delay]], exact(step.delay, "ns")),
      numberCell(step.call_count, count(step.call_count)), timeCell(step.length)]));
  }

  function lateStepsOf(rank) {
    const steps = report.late_steps.filter((step) => step.rank === rank.rank);
    const kept = steps.filter(({step}) => step !== null).length;
    if (steps.length === 0 && rank.late_step_count === 0) return note("The page holds no call in which others waited for this rank.");
    return [
      report.step_count > 0 && note(`It was the last to arrive at some call in ${count(rank.late_step_count)} of ${counted(report.step_count, "step")}. `,
           kept < rank.late_step_count && `The page holds the worst ${count(kept)}. `,
           "For each such call, the longest wait of any member is added up. A rank also comes late when it has waited in an earlier call."),
      steps.length > 0 && lateStepTable(steps, "Step", (step) => numberCell(step.step, link(placeOf(step), step.step ?? "unknown"))),
    ];
  }

  function breakdownOf({parts, parts_by_step: steps, parts_step_count: stepCount}) {
    if (!parts || report.launch_only) return null;
    const tells = (name, figure) => (["Copy", "Bubble"].includes(name) ? parts[figure] > 0 : parts[figure] !== null);
    const shown = report.figures.flatMap((name, figure) => (tells(name, figure) ? [figure] : []));
    const row = (label, values) => [label, ...shown.map((figure) => timeCell(values[figure]))];
    return [
      heading("Step breakdown"),
      table("rank-breakdown", ["Step", ...shown.map((figure) => report.figures[figure])],
            [...steps.map(([step, ...values]) => row(numberCell(step, step), values)), row(numberCell(null, "all"), parts)]),
      steps.length < stepCount && note(`These are the first ${count(steps.length)} of ${counted(stepCount, "step")}.`),
    ];
  }

  function rankView(rank) {
    const straggler = stragglerOf(rank.rank);
    const own = report.communicators.filter(({members}) => members.includes(rank.rank));
    return [
      facts(["Host", hostLink(rank.host)], ["Process", rank.pid || ""], ["Finding", findings.get(rank.rank)],
            ["Cause", straggler?.cause], ["Stage", hasStages && `${rank.stage} of pipeline ${rank.pipeline}`]),
      facts(["Cost", straggler && time(straggler.cost)], ["Excess", time(rank.excess)], ["Own time", time(rank.own)],
            ["Wait", time(rank.wait)], ["Transfer", time(rank.transfer)]),
      findings.get(rank.rank)?.startsWith("hang") ? [stackOf(rank.rank), heading("Steps in which it was late"), lateStepsOf(rank)]
        : [heading("Steps in which it was late"), lateStepsOf(rank), stackOf(rank.rank)],
      breakdownOf(rank),
      heading("Communicators"),
      element("p", {class: "links"}, own.map(({name}) => commLink(name))),
    ];
  }

  function stepView(step) {
    return [
      facts([waited, time(step.delay)], ["Step time", time(step.length)], ["Median step", step.step !== null && time(report.median_step)]),
      heading("Calls at which it arrived last"),
      table("late-calls", ["Call", "Communicator", waited, "Bytes", "At"], step.calls.map((call, index) => [
        link({...placeOf(step), call: index}, callName(call)), commLink(call.comm), timeCell(call.delay),
        numberCell(call.bytes, count(call.bytes)), timeCell(call.at)])),
      step.calls.length < step.call_count && note(`These are the worst ${step.calls.length} of ${counted(step.call_count, "call")}.`),
    ];
  }

  function membersOf(call) {
    const members = [];
    for (let at = 0; at < call.members.length; at += 6) {
      const [rank, launch, arrival, end, wait, transfer] = call.members.slice(at, at + 6);
      members.push({rank, launch, arrival, end, wait, transfer});
    }
    return members.sort((one, other) => other.arrival - one.arrival);
  }

  function callView(step, call) {
    const members = membersOf(call);
    const full = largest(members.map(({arrival, end}) => end ?? arrival));
    const hasLaunches = members.some(({launch, arrival}) => launch !== arrival);
    const held = (ns) => timeCell(report.launch_only ? null : ns);
    const rows = members.map(({rank, launch, arrival, end, wait, transfer}) => [
      numberCell(rank, rankLink(rank)), hostLink(ranks.get(rank).host), ...(hasLaunches ? [timeCell(launch)] : []),
      timeCell(arrival), held(wait), held(transfer),
      bar(full, [...(end === null ? [] : [["wait", end - transfer - wait, end - transfer], ["transfer", end - transfer, end]]),
                 ["mark", arrival, arrival]],
          `Rank ${rank}\nArrival: ${exact(arrival, "ns")}\nEnd: ${exact(end, "ns")}`)]);
    const arrivals = table("arrivals", ["Rank", "Host", ...(hasLaunches ? ["Launch"] : []), "Arrival", "Wait", "Transfer", "Timeline"], rows);
    arrivals.querySelector("tbody").rows[members.findIndex(({rank}) => rank === step.rank)].className = "late";
    const size = call.is_message ? 2 : communicators.get(call.comm).members.length;
    return [
      facts(["Communicator", commLink(call.comm)], ["Bytes", count(call.bytes)], ["At", time(call.at)], [waited, time(call.delay)]),
      heading("Each member's arrival"),
      arrivals,
      note(element("i", {class: "key mark"}), "arrival ", element("i", {class: "key wait"}), "wait ", element("i", {class: "key transfer"}),
           "transfer. Times count from the first arrival. ",
           report.launch_only && "These are the hosts' launches; nobody saw the cards arrive. ",
           report.clock_error === null ? "The error of the clocks is not known. " : report.clock_error > 0 && `The clocks agree to within ${duration(report.clock_error)}. `,
           members.length < size && `${count(members.length)} of the communicator's ${counted(size, "rank")} have this call in the data.`),
      call.site !== undefined && [heading("Call site"), element("p", {id: "call-site", class: "stack"}, report.sites[call.site])],
      stackOf(step.rank),
    ];
  }

  /** The trail of [title, target] that leads to a target, and what the panel shows there. Null if there is no such target. */
  function viewAt(target) {
    const number = (key) => (/^\d+$/.test(target.get(key)) ? Number(target.get(key)) : null);
    const single = (title, ...content) => ({trail: [[title]], content});
    const rank = ranks.get(number("rank"));
    if (rank) {
      const trail = [[`Rank ${rank.rank}`, {rank: rank.rank}]];
      const step = target.has("step") && report.late_steps.find((one) => one.rank === rank.rank && one.step === number("step"));
      if (!step) return {trail, content: rankView(rank)};
      trail.push([stepName(step), placeOf(step)]);
      const call = step.calls[number("call")];
      return call ? {trail: [...trail, [callName(call)]], content: callView(step, call)} : {trail, content: stepView(step)};
    }
    if (number("step") !== null) {
      const steps = report.late_steps.filter(({step}) => step === number("step")).sort((one, other) => other.delay - one.delay);
      return single(stepName({step: number("step")}), note("The ranks that others waited for in this step, as far as the page holds them."),
                    lateStepTable(steps, "Rank", (step) => numberCell(step.rank, link(placeOf(step), step.rank))));
    }
    const [host, comm, finding] = [target.get("host"), communicators.get(target.get("comm")), report.findings[number("finding")]];
    if (hosts.has(host)) return single(`Host ${host}`, rankTable("members", report.ranks.filter((one) => one.host === host).map((one) => one.rank)));
    if (comm) return single(`Communicator ${comm.name}`, note(`${counted(comm.members.length, "member")}, in its own order.`), rankTable("members", comm.members));
    if (finding) return single(`Finding: ${finding.kind.replace("_", " ")}`, facts(["Gain", time(finding.gain)]), rankTable("members", finding.ranks));
    return null;
  }

  const panel = document.body.appendChild(element("aside", {id: "explorer", tabindex: -1, "aria-label": "Details", hidden: ""}));

  /** On a wide screen the page makes room for the panel. What was at the top of the window stays there. */
  function setPanelOpen(open) {
    const anchor = scrollY > 0 && [...document.querySelector("main").children].find((part) => part.getBoundingClientRect().bottom > 0);
    const top = anchor && anchor.getBoundingClientRect().top;
    panel.hidden = !open;
    document.body.classList.toggle("exploring", open);
    if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
  }

  function showPlace() {
    const view = viewAt(new URLSearchParams(location.hash.slice(1)));
    setPanelOpen(Boolean(view));
    if (!view) return panel.replaceChildren();
    const trail = view.trail.map(([title, target], nth) => (nth + 1 < view.trail.length ? [link(target, title), " › "] : element("b", {}, title)));
    panel.replaceChildren(element("div", {class: "top"}, element("span", {id: "trail"}, trail), element("a", {href: "#closed", id: "close"}, "Close")),
                          element("div", {}, view.content));
    panel.scrollTop = 0;
    panel.focus({preventScroll: true});
  }

  function linkVerdicts() {
    const [first, second] = document.querySelectorAll("main > .verdict");
    const addLinks = (verdict, named) => {
      const known = [...new Set(named)].filter((rank) => ranks.has(rank)).slice(0, mostMatches);
      if (known.length > 0) verdict.append(element("div", {class: "links"}, known.map((rank) => rankLink(rank, `Open rank ${rank}`))));
    };
    if (report.hang) addLinks(first, [...hang.culprits.map(({rank}) => rank), ...hang.suspects]);
    addLinks(report.hang ? second : first, [...report.culprits.map(({rank}) => rank), ...report.suspects,
                                            ...report.findings.filter(({kind}) => kind === "link").flatMap((one) => one.ranks),
                                            ...report.stalls.map(({rank}) => rank)]);
  }

  function linkTables() {
    for (const one of document.querySelectorAll("main table")) {
      for (const {textContent: title, cellIndex} of one.tHead.rows[0].cells) {
        const targetOfCell = (text, row) => {
          if (one.id === "findings") return title === "Ranks" && {finding: row};
          if (/^(Culprit )?rank$/i.test(title)) return /^\d+$/.test(text) && ranks.has(Number(text)) && {rank: text};
          if (title === "Host") return hosts.has(text) && {host: text};
          if (title === "Step") return {step: text};
          return /communicator$/i.test(title) && communicators.has(text) && {comm: text};
        };
        Array.from(one.tBodies[0].rows).forEach(({cells}, row) => {
          const target = targetOfCell(cells[cellIndex].textContent, row);
          if (target) cells[cellIndex].replaceChildren(link(target, cells[cellIndex].textContent));
        });
      }
    }
  }

  /** Whole names come before those that merely begin with the query, and those before the rest. */
  function addSearch() {
    const entries = [...report.ranks.map(({rank}) => ["Rank", String(rank), {rank}]), ...[...hosts].map((host) => ["Host", host, {host}]),
                     ...report.communicators.map(({name}) => ["Communicator", name, {comm: name}])];
    const label = "Find a rank, host or communicator";
    const input = element("input", {id: "search", type: "search", placeholder: label, "aria-label": label, autocomplete: "off"});
    const matches = element("div", {id: "matches"});
    input.addEventListener("input", () => {
      const query = input.value.trim().toLowerCase();
      const distance = ([kind, name]) => Math.min(...[name.toLowerCase(), `${kind} ${name}`.toLowerCase()].map((text, withKind) =>
        text === query ? 0 : text.startsWith(query) ? 1 + withKind : !withKind && text.includes(query) ? 3 : Infinity));
      const found = entries.map((entry) => [distance(entry), entry]).filter(([far]) => query && far < Infinity).sort(([one], [other]) => one - other);
      matches.replaceChildren(...found.slice(0, mostMatches).map(([, [kind, name, target]]) => link(target, `${kind} ${name}`)));
      if (query && found.length === 0) matches.append(note("Nothing has that name."));
      if (found.length > mostMatches) matches.append(note(`${count(found.length - mostMatches)} more match.`));
    });
    input.addEventListener("keydown", ({key}) => key === "Enter" && matches.querySelector("a")?.click());
    matches.addEventListener("click", () => {
      input.value = "";
      setTimeout(() => matches.replaceChildren());
    });
    document.querySelector("header").append(element("div", {id: "finder", role: "search"}, input, matches));
  }

  linkVerdicts();
  linkTables();
  addSearch();
  addEventListener("hashchange", showPlace);
  addEventListener("keydown", ({key}) => key === "Escape" && !panel.hidden && (location.hash = "closed"));
  showPlace();
})();
