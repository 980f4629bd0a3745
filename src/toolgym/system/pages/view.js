// Every page builds its DOM through this, so text from agents and worlds only ever becomes text nodes.
function el(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== null && child !== undefined && child !== false));
  return node;
}

// A number that JavaScript would print otherwise than it was written, such as 1234567890123456789 or 1.0.
// It prints as written and works in arithmetic. It is an object, so take `Number(it)` before `===` or a test of truth.
class WrittenNumber extends Number {
  #text;
  constructor(text) { super(text); this.#text = text; }
  toString() { return this.#text; }
  toJSON() { return JSON.rawJSON(this.#text); }
}

// Parses JSON so that `pretty` and `JSON.stringify` give every number back as it was written.
function parseExact(text) {
  return JSON.parse(text, (key, value, written) =>
    typeof value === "number" && written && String(value) !== written.source ? new WrittenNumber(written.source) : value);
}

// Indents JSON text, or a value from `parseExact`. Text that is not JSON comes back as it is.
function pretty(data) {
  if (typeof data !== "string") return JSON.stringify(data, null, 2);
  try { return JSON.stringify(parseExact(data), null, 2); } catch { return data; }
}

function failureList(grade) {
  return el("ul", {}, grade.failures.map((failure) =>
    el("li", { className: "text" }, el("b", {}, failure.kind.replaceAll("_", " ")),
      `: expected ${failure.expected}; found ${failure.found}`)));
}

// An environment's view: panels of text, or weeks of blocks in columns by minute. Anything else is shown as JSON.
function drawView(view, afterLabel = "After") {
  if (view.panels) return el("div", { className: "state" }, softly(view.title), view.panels.map((panel) => drawPanel(panel, afterLabel)), drawInbox(view.inbox));
  if (!view.columns) return el("pre", { hidden: !Object.keys(view).length }, pretty(view));
  const weeks = [view, ...view.other_weeks ?? []].sort((a, b) => a.monday < b.monday ? -1 : 1);
  const drawn = [
    drawLegend(weeks), ...weeks.map((week) => drawWeek(week, afterLabel)),
    view.more_weeks > 0 && softly(`${counted(view.more_weeks, "more week")} with changes, not drawn.`),
  ];
  const worded = [
    view.details?.length > 0 && el("h3", {}, "Each change in full"),
    ...(view.details ?? []).map((panel) => drawPanel(panel, afterLabel)),
    view.more_details > 0 && softly(`${counted(view.more_details, "more change")}, not shown.`),
  ];
  const inbox = drawInbox(view.inbox);
  return el("div", { className: "state" }, view.matters === false ? [...worded, inbox, ...drawn] : [...drawn, ...worded, inbox]);
}

function drawInbox(messages) {
  if (!messages?.length) return null;
  const row = ({ from, subject, snippet, date, unread }) => el("li", { className: unread ? "unread" : "", title: `${from}\n${snippet ?? ""}` },
    el("span", { className: "sender" }, from),
    el("span", {}, subject ?? "(no subject)", el("span", { className: "soft" }, ` ${snippet ?? ""}`)),
    el("span", { className: "soft" }, date.slice(5, 16).replace("T", " ")));
  return el("section", { className: "inbox" }, el("h3", {}, "The newest mail in the inbox"), el("ul", {}, messages.map(row)));
}

function softly(text) {
  return el("p", { className: "soft text" }, text);
}

function counted(count, noun) {
  return `${count} ${noun}${Number(count) === 1 ? "" : "s"}`;
}

function drawPanel({ label, before, after }, afterLabel) {
  const [old, now] = [before, after].map((text) => text == null ? [] : String(text).split("\n"));
  const [oldKept, nowKept] = sharedLines(old, now);
  const side = (name, className, lines, kept) =>
    el("div", { className }, el("span", { className: "soft" }, name), el("pre", {}, drawLines(lines, kept)));
  const sides = before === after ? [side("Unchanged", "", old, oldKept)] : [
    before != null && side(after == null ? "Before, and now gone" : "Before", "was", old, oldKept),
    after != null && side(before == null ? "New" : afterLabel, "is", now, nowKept),
  ];
  return el("section", { className: "state-panel" }, el("h4", { className: "text" }, label), el("div", { className: "grids" }, sides));
}

// Folds long unchanged stretches away, so that no change lies out of sight.
function drawLines(lines, kept) {
  const draw = (index) => el("div", { className: kept.has(index) ? "" : "changed" }, lines[index] || " ");
  const isFar = (index) => [-3, -2, -1, 0, 1, 2, 3].every((step) => kept.has(index + step) || !(index + step in lines));
  const nodes = [];
  for (let index = 0; index < lines.length;) {
    const far = [];
    while (index < lines.length && isFar(index)) far.push(draw(index++));
    nodes.push(...far.length > 5 ? [el("details", {}, el("summary", {}, counted(far.length, "unchanged line")), far)] : far);
    if (index < lines.length) nodes.push(draw(index++));
  }
  return nodes;
}

// Gives each side's indexes of a longest common subsequence. Beyond a million pairs, it only looks each line up.
function sharedLines(old, now) {
  if (old.length * now.length > 1e6) {
    return [[old, new Set(now)], [now, new Set(old)]].map(([lines, other]) => new Set([...lines.keys()].filter((index) => other.has(lines[index]))));
  }
  const longest = Array.from({ length: old.length + 1 }, () => new Uint16Array(now.length + 1));
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      longest[i][j] = old[i] === now[j] ? longest[i + 1][j + 1] + 1 : Math.max(longest[i + 1][j], longest[i][j + 1]);
    }
  }
  const [oldKept, nowKept] = [new Set(), new Set()];
  for (let i = 0, j = 0; i < old.length && j < now.length;) {
    if (old[i] === now[j]) { oldKept.add(i++); nowKept.add(j++); }
    else if (longest[i + 1][j] >= longest[i][j + 1]) i++;
    else j++;
  }
  return [oldKept, nowKept];
}

const BLOCK_MARKS = {
  added: "Added", removed: "Removed", moved: "Moved", changed: "Changed",
  left: "Moved to another week", asked: "Asked about, and unchanged", wanted: "Asked for, but missing",
};

// Release 1 stored only whether a block changed.
function markOf(block) {
  if (block.changed) return Object.hasOwn(BLOCK_MARKS, block.change) ? block.change : "changed";
  return block.outline ?? (block.asked ? "asked" : "");
}

// Gives the blocks after, with outlines where an event has left the week and where one was asked for.
function afterOf(week) {
  const left = week.before.filter((block) => block.leaves).map((block) => ({ ...block, changed: false, outline: "left" }));
  return [...week.after, ...left, ...(week.wanted ?? []).map((block) => ({ ...block, outline: "wanted" }))];
}

function drawLegend(weeks) {
  const used = new Set(weeks.flatMap((week) => [...week.before, ...afterOf(week)]).map(markOf));
  const calendars = new Set(weeks.flatMap((week) => [...week.before, ...week.after]).map((block) => block.group).filter(Boolean));
  const marks = Object.entries(BLOCK_MARKS).filter(([mark]) => used.has(mark));
  return el("p", { className: "state-legend soft" },
    calendars.size > 0 && el("span", { className: "text" }, `Calendars: ${[...calendars].join(", ")}`),
    marks.map(([mark, words]) => el("span", {}, el("i", { className: `mark-${mark}` }), words)));
}

function drawWeek(week, afterLabel) {
  const after = afterOf(week);
  const all = [...week.before, ...after];
  // Both sides share their hours and widths, so that the eye can compare them. A day with a mark gets more room.
  const layout = {
    columns: week.columns,
    hours: hoursFor(all.filter((block) => !isWholeDay(block))),
    wholeDays: Math.max(...[week.before, after].flatMap((blocks) => week.columns.map((_, column) => inColumn(blocks, column, true).length))),
    widths: week.columns.map((_, column) => {
      const blocks = all.filter((block) => Number(block.column) === column);
      return blocks.some(markOf) ? 8 : blocks.length || column < 5 ? 3 : 1;
    }),
  };
  const side = (label, blocks) => el("div", {}, el("span", { className: "soft" }, label), drawGrid(layout, blocks));
  const same = JSON.stringify(week.before) === JSON.stringify(week.after) && !all.some((block) => block.changed);
  const unchanged = week.matters === false ? "The present week, where nothing changed" : "Nothing changed in this week";
  return el("section", { className: "state-week" }, el("h3", { className: "text" }, week.title),
    el("div", { className: "grids" }, same ? side(unchanged, after) : [side("Before", week.before), side(afterLabel, after)]),
    week.more_blocks > 0 && softly(`${counted(week.more_blocks, "more event")} in this week, not drawn.`));
}

function isWholeDay(block) {
  return block.to - block.from >= 1440;
}

function inColumn(blocks, column, wholeDay) {
  return blocks.filter((block) => Number(block.column) === column && isWholeDay(block) === wholeDay);
}

// Gives the hours to draw, each with its height. An empty one outside the working day is squeezed.
function hoursFor(blocks) {
  const first = Math.floor(Math.min(540, ...blocks.map((block) => block.from)) / 60);
  const last = Math.ceil(Math.max(1020, ...blocks.map((block) => Math.max(block.to, block.from + 1))) / 60);
  return Array.from({ length: last - first }, (_, index) => {
    const hour = first + index;
    const used = (hour >= 9 && hour < 17) || blocks.some((block) => block.from < hour * 60 + 60 && Math.max(block.to, block.from + 1) > hour * 60);
    return { hour, used, pixels: used ? 38 : 4 };
  });
}

function drawGrid({ columns, hours, wholeDays, widths }, blocks) {
  const top = (minute) => hours.reduce((sum, { hour, pixels }) => sum + pixels * Math.min(Math.max(minute / 60 - hour, 0), 1), 0);
  const rows = (numbered) => hours.map(({ hour, used, pixels }) => el("div", { className: "hour", style: `height:${pixels}px` }, numbered && used && hour));
  const place = ({ block, left, width }) =>
    drawBlock(block, `top:${top(block.from)}px;height:${top(block.to) - top(block.from)}px;left:${left}%;width:${width}%`);
  return el("div", { className: "grid", style: `grid-template-columns:20px ${widths.map((width) => `minmax(0,${width}fr)`).join(" ")}` },
    el("b"), columns.map((name, column) => el("b", { title: name }, widths[column] > 1 ? name : name[0])),
    el("div", { style: `height:${wholeDays * 16}px` }), columns.map((_, column) => el("div", {}, inColumn(blocks, column, true).map((block) => drawBlock(block)))),
    el("div", { className: "hours" }, rows(true)),
    columns.map((_, column) => el("div", { className: "lane" }, rows(false), sideBySide(inColumn(blocks, column, false)).map(place))));
}

function drawBlock(block, style = "") {
  const clock = (minute) => `${Math.floor(minute / 60)}:${String(minute % 60).padStart(2, "0")}`;
  const mark = markOf(block);
  const note = block.note ? `Moved ${block.note}` : BLOCK_MARKS[mark];
  const time = isWholeDay(block) ? "All day" : `${clock(block.from)} to ${clock(block.to)}`;
  const className = ["block", block.changed && "changed", mark && `marked mark-${mark}`].filter(Boolean).join(" ");
  const node = el("div", { className, style, title: [block.label, time, block.group, note].filter(Boolean).join("\n") }, block.label);
  if (block.note) node.dataset.note = block.note;
  return node;
}

// Shares a column's width among overlapping blocks, in percent. A slot that holds a marked block gets more of it.
function sideBySide(blocks) {
  let slots = [];
  const placed = [...blocks].sort((a, b) => a.from - b.from).map((block) => {
    if (slots.every((slot) => slot.freeFrom <= block.from)) slots = [];
    let slot = slots.find(({ freeFrom }) => freeFrom <= block.from);
    if (!slot) slots.push(slot = { share: 1 });
    slot.freeFrom = Math.max(block.to, block.from + (block.note ? 45 : 24));
    if (markOf(block)) slot.share = 4;
    return { block, slot, slots };
  });
  const total = (some) => some.reduce((sum, slot) => sum + slot.share, 0);
  return placed.map(({ block, slot, slots }) => ({
    block, left: 100 * total(slots.slice(0, slots.indexOf(slot))) / total(slots), width: 100 * slot.share / total(slots),
  }));
}
