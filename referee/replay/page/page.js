"use strict";
// Every word from the log goes in as a text node. Nothing here parses markup.
const byId = (id) => document.getElementById(id);
const match = JSON.parse(byId("content").textContent);
const { parts, steps } = match;
const COLOURS = ["#7cc4ff", "#ffa46b", "#c7a4ff", "#8fe0a8", "#ff94c2", "#e8dc7a"];
// A zone with more cards than this is drawn as a stack, until it is opened.
const SPREAD_MOST = { seat: 17, table: 5 };
const ZOOMS = [1, 0.92, 0.84, 0.76, 0.68];
const PLAY_INTERVAL_MS = 900;
const lastStep = Math.max(0, steps.length - 1);
const opened = new Set();
let view = null;
let step = 0;
let timer = 0;

function make(tag, classes, ...children) {
  const element = document.createElement(tag);
  if (classes) element.className = classes;
  for (const child of children.flat()) if (child || child === 0) element.append(child);
  return element;
}

const colourOf = (seat) => (seat === null ? "#9cada8" : COLOURS[seat % COLOURS.length]);
const nameOf = (seat) => match.names[seat] || `Seat ${seat}`;
const fullName = (seat) => (match.names[seat] ? `${match.names[seat]} (seat ${seat})` : `Seat ${seat}`);

function coloured(element, seat) {
  element.style.setProperty("--colour", colourOf(seat));
  return element;
}

const isNumber = (text) => /^-?\d+$/.test(text);
const distinct = (values) => [...new Set(values.filter(Boolean))].sort();

// Cards are coloured by kind or, where all are of one kind, by the first word printed on them, such as a suit.
// The golden angle keeps any number of hues apart.
const manyKinds = distinct(parts.map((part) => part.kind)).length > 1;
const familyOf = (card) => (manyKinds ? card.kind : card.printed?.find(([, value]) => !isNumber(value))?.[1]);
const families = distinct(parts.map(familyOf));

function dressed(element, card) {
  element.style.setProperty("--hue", (12 + Math.max(0, families.indexOf(familyOf(card))) * 137.5) % 360);
  element.classList.toggle("back", !card.title);
  element.classList.toggle("down", Boolean(card.face_down));
  const facts = [...(card.printed ?? []), ...(card.values ?? [])].map((pair) => pair.join(" ")).join(", ");
  element.title = [card.title ?? "An unseen card", card.face_down && "Face down", facts, card.text].filter(Boolean).join("\n");
  return element;
}

// A value in play takes the place of the printed one of the same name, and stands out if it differs.
function drawFacts(card) {
  const printed = new Map((card.printed ?? []).map(([name, value]) => [name.replace(/^printed /, ""), value]));
  const live = new Map((card.values ?? []).filter(([name, value]) => value !== "0" || printed.has(name)));
  const isTrait = ([name, value]) => !live.has(name) && !isNumber(value) && value !== "";
  const facts = [...new Map([...printed, ...live])];
  const rows = facts
    .filter((fact) => !isTrait(fact))
    .map(([name, value]) => {
      const altered = printed.has(name) && printed.get(name) !== value;
      return make("div", altered ? "altered" : "", make("span", "", name), value !== "" && make("b", "", value));
    });
  const traits = facts.filter(isTrait).map(([, value]) => value);
  return [traits.length > 0 && make("div", "traits", traits.join(" ")), rows.length > 0 && make("div", "facts", rows)].filter(Boolean);
}

function drawTabs(card) {
  return (card.zones ?? []).flatMap((id) => {
    const zone = parts[id];
    const unseen = zone.count - zone.cards.length;
    const tabs = zone.cards.flatMap((inner) => [
      dressed(make("div", "tab", parts[inner].title ?? "face down"), parts[inner]),
      ...drawTabs(parts[inner]),
    ]);
    return unseen ? [...tabs, dressed(make("div", "tab", `${unseen} unseen`), {})] : tabs;
  });
}

function drawCard(card, classes, count) {
  const face = make("div", "card", count && make("span", "count", count));
  if (card.title) face.append(make("div", "title", card.title), make("div", "kind", manyKinds && card.kind));
  face.append(...drawFacts(card));
  return make("div", `slot ${classes}`, dressed(face, card), drawTabs(card));
}

function drawZone(zone, before, key, most) {
  const heading = make("h3", "", zone.name, make("b", "", zone.count));
  if (zone.count === 0) return make("div", "zone empty", heading);
  const unseen = zone.count - zone.cards.length;
  const known = zone.cards.some((id) => parts[id].title);
  const inPlay = zone.cards.some((id) => parts[id].values || parts[id].zones);
  const stackable = zone.pile || (zone.count > most && !inPlay);
  if (stackable && known) {
    const toggle = make("button", "more", opened.has(key) ? "stack" : "spread");
    toggle.onclick = () => {
      if (!opened.delete(key)) opened.add(key);
      drawTable();
    };
    heading.append(toggle);
  }
  const old = [...(before ?? zone).cards];
  const changed = zone.cards.map((id) => {
    const index = old.indexOf(id);
    if (index >= 0) old.splice(index, 1);
    return index < 0 ? "changed" : "";
  });
  let cards;
  if (stackable && !(known && opened.has(key))) {
    const top = known && !zone.pile && parts[zone.cards.at(-1)];
    cards = [top ? drawCard(top, `stack ${changed.at(-1)}`) : drawCard({}, "stack", zone.count)];
  } else {
    cards = zone.cards.map((id, index) => drawCard(parts[id], changed[index]));
    if (unseen > most) cards.push(drawCard({}, "stack", unseen));
    else for (let n = 0; n < unseen; n++) cards.push(drawCard({}, ""));
  }
  return make("div", "zone", heading, make("div", known ? "cards" : "cards fan", cards));
}

// The list stays open from move to move, once it has been opened.
function drawChoices({ legal, labels }) {
  const more = legal > labels.length && make("li", "", `and ${legal - labels.length} more`);
  const summary = make("summary", "", legal === 1 ? "1 legal move" : `${legal} legal moves`);
  const details = make("details", "choices", summary, make("ul", "", labels.map((label) => make("li", "", label)), more));
  details.open = opened.has("choices");
  summary.onclick = () => opened.delete("choices") || opened.add("choices");
  return details;
}

function drawArea(index, frame) {
  const seat = index < match.names.length ? index : null;
  const area = parts[frame.areas[index]];
  const before = parts[view.frames[step - 1]?.areas?.[index]];
  const waiting = frame.waiting?.includes(seat);
  const won = step === lastStep && match.result?.winners.includes(seat);
  const bar = make(
    "div",
    "bar",
    seat !== null && make("h2", "name", nameOf(seat), match.names[seat] && make("small", "", `seat ${seat}`)),
    waiting && make("span", "status", frame.decision ? `to decide: ${frame.decision}` : "to decide"),
    won && make("span", "status won", "winner"),
    area.values.map(([name, value]) => make("span", "value", name, value !== "" && make("b", "", value))),
  );
  const most = seat === null ? SPREAD_MOST.table : SPREAD_MOST.seat;
  const drawn = area.zones.map((id, n) => drawZone(parts[id], parts[before?.zones[n]], `${index} ${n}`, most));
  const zones = drawn.filter((zone) => !zone.matches(".empty"));
  bar.append(make("div", "empties", drawn.filter((zone) => zone.matches(".empty"))));
  const element = make("div", seat === null ? "area shared" : "area", bar, make("div", "zones", zones));
  const effects = (area.effects ?? []).map(([kind, text]) => make("li", kind, make("span", "", kind), make("bdi", "", text)));
  if (effects.length) element.append(make("ul", "effects", effects));
  if (frame.choices?.[seat] !== undefined) element.append(drawChoices(parts[frame.choices[seat]]));
  element.classList.toggle("waiting", Boolean(waiting));
  element.dataset.seat = seat ?? "table";
  return coloured(element, seat);
}

function outcome() {
  const { winners, reason, shared } = match.result;
  return `${winners.length ? `Won by ${winners.map(fullName).join(" and ")}` : (shared ?? "No winner")}: ${reason}`;
}

function drawTable() {
  const frame = view.frames[step];
  const ending = step === lastStep && match.result && make("div", "ending", outcome());
  const seats = match.names.length;
  const near = Number(view.id) || 0;
  let children = [ending || make("p", "note", "Nothing in this log could be replayed.")];
  if (frame?.areas) {
    const others = Array.from({ length: seats - 1 }, (_, n) => drawArea((near + 1 + n) % seats, frame));
    children = [seats > 1 && make("div", "row", others), ending, drawArea(seats, frame), make("div", "row", drawArea(near, frame))];
  }
  const table = byId("table");
  table.replaceChildren(...children.filter(Boolean));
  // A crowded table shrinks, up to a point, before it scrolls.
  for (const zoom of ZOOMS) {
    table.style.setProperty("--zoom", zoom);
    if (table.scrollHeight <= table.clientHeight) break;
  }
}

function drawStory() {
  const items = view.frames.map((frame, n) => {
    const story = frame.story ?? [steps[n].label === "start" ? "Play begins." : `Seat ${steps[n].seat} decides.`];
    const refused = (frame.refused ?? []).map((text) => make("p", "refused", text));
    const number = make("span", "number", steps[n].label === "move" && n);
    const note = frame.note && make("p", "remark", "Note: ", make("bdi", "", frame.note));
    const item = make("li", "", number, make("div", "", refused, story.map((text) => make("p", "", text)), note));
    item.onclick = () => go(n);
    return coloured(item, steps[n].seat);
  });
  byId("story").replaceChildren();
  for (const item of items) byId("story").append(item);
}

function go(wanted, wantedView = view) {
  if (wantedView !== view) {
    view = wantedView;
    drawStory();
    match.views.forEach((each, n) => byId("viewpoints").children[n].setAttribute("aria-pressed", each === view));
  }
  step = Math.max(0, Math.min(lastStep, wanted));
  if (step === lastStep) play(false);
  drawTable();
  const story = byId("story");
  story.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const item = story.children[step];
  if (item) {
    item.setAttribute("aria-current", "step");
    story.scrollTop = item.offsetTop + item.offsetHeight / 2 - story.clientHeight * 0.7;
  }
  byId("slider").value = step;
  const moves = steps.filter((each) => each.label === "move").length;
  byId("link").textContent = step === 0 ? "The start" : step > moves ? "The end" : `Move ${step} of ${moves}`;
  byId("link").href = `#move=${step}&view=${view.id}`;
  try {
    history.replaceState(null, "", byId("link").href);
  } catch {
    // Safari limits how often the address may change. The link above is still right.
  }
}

function play(on) {
  clearInterval(timer);
  if (on && step === lastStep) go(0);
  timer = on ? setInterval(() => go(step + 1), PLAY_INTERVAL_MS) : 0;
  byId("play").setAttribute("aria-pressed", on);
}

function followLink() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  go(parseInt(wanted.get("move"), 10) || 0, match.views.find((each) => each.id === wanted.get("view")) ?? match.views[0]);
}

function drawAudit() {
  const { valid, checks, unproven, key } = match.verdict;
  byId("badge").textContent = valid ? "✓ Log is valid" : "✗ Log is not valid";
  byId("badge").classList.toggle("valid", valid);
  for (const [title, status, problem] of checks) {
    const words = make("div", "", make("p", "", title), problem && make("p", "", problem));
    byId("checks").append(make("li", "", make("span", status, status.replace("_", " ")), words));
  }
  const doubts = unproven.map((doubt) => make("li", "", doubt));
  if (doubts.length) byId("unproven").append(make("p", "", "Still unproven:"), make("ul", "", doubts));
  if (key) byId("unproven").append(make("p", "note", "Key: ", make("code", "", key)));
}

function drawTimeline() {
  const canvas = byId("turns");
  canvas.width = Math.min(Math.max(1, lastStep), 4000);
  const pen = canvas.getContext("2d");
  for (let x = 0; x < canvas.width; x++) {
    pen.fillStyle = colourOf(steps[1 + Math.floor((x * lastStep) / canvas.width)]?.seat ?? null);
    pen.fillRect(x, 0, 1, 1);
  }
  byId("slider").max = lastStep;
}

const back = () => go(step - 1);
const forward = () => go(step + 1);
const KEYS = {
  ArrowLeft: back,
  ArrowRight: forward,
  PageUp: () => go(step - 10),
  PageDown: () => go(step + 10),
  Home: () => go(0),
  End: () => go(lastStep),
  " ": () => play(!timer),
  v: () => go(step, match.views[(match.views.indexOf(view) + 1) % match.views.length]),
  a: () => byId("audit").showModal(),
};

addEventListener("keydown", (event) => {
  const taken = byId("audit").open || event.ctrlKey || event.metaKey || event.altKey;
  if (taken || !Object.hasOwn(KEYS, event.key) || (event.key === " " && event.target.matches("button"))) return;
  event.preventDefault();
  KEYS[event.key]();
});
addEventListener("hashchange", followLink);
byId("first").onclick = KEYS.Home;
byId("back").onclick = back;
byId("play").onclick = KEYS[" "];
byId("forward").onclick = forward;
byId("last").onclick = KEYS.End;
byId("badge").onclick = KEYS.a;
byId("slider").oninput = (event) => go(Number(event.target.value));

const seated = match.teams.map((team) => team.map(fullName).join(" and ")).join(match.teams.length === 2 ? " against " : ", ");
byId("about").textContent = [seated, match.date, match.match && `match ${match.match}`].filter(Boolean).join(" · ");
for (const each of match.views) {
  const button = make("button", "", { all: "All-seeing", spectator: "Spectator" }[each.id] ?? `Seat ${each.id}`);
  button.title = "Change the viewpoint (v)";
  button.onclick = () => go(step, each);
  byId("viewpoints").append(button);
}
drawAudit();
drawTimeline();
followLink();
