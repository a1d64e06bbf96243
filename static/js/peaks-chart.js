// Draws the votes, each segmentation ("track") and the responses as rows on one axis. Utterance i spans x(i)
// to x(i + 1), so the gap before it lies at x(i). All marks of one kind share one SVG path, which keeps a
// long dialogue quick to draw.
import { byId, counted, html, percent, svg } from "./peaks-dom.js";

const TIGHTEST_STEP = 7;
const SCROLLING_STEP = 9;
const VOTES_HEIGHT = 190;
const HEADROOM = 12;

const path = (className, parts) => svg("path", { class: className, d: parts.join("") });
const box = (x, y, width, height) => `M${x} ${y}h${width}v${height}h${-width}z`;
const disc = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0z`;
const diamond = (x, y) => `M${x} ${y - 4}l4 4l-4 4l-4 -4z`;
const text = (x, y, words, className = "") => svg("text", { x, y, class: className }, [String(words)]);
const gapsOf = (view) => Array.from({ length: view.length - 1 }, (_, gap) => gap + 1);

// Returns the width of one utterance in pixels.
export function drawChart(view, room) {
  const fitting = room / view.length;
  const step = fitting >= TIGHTEST_STEP ? fitting : SCROLLING_STEP;
  const rows = [votesRow(view, step), axisRow(view, step)];
  if (view.counted && !view.evenViewers) rows.push(viewersRow(view, step));
  if (view.counted) rows.push(trackRow(view, step, view.crowdTrack));
  rows.push(...view.tracks.map((track) => trackRow(view, step, track)));
  if (view.responses.length) rows.push(rasterRow(view, step));
  byId("rows").replaceChildren(...rows);
  byId("overview").hidden = step === fitting;
  if (step !== fitting) drawOverview(view);
  drawLegend(view);
  return step;
}

function row(view, step, { name, note, aside, tone = "", height, scale }, marks) {
  const small = [note, aside].map((words) => words && html("span", "", words));
  const label = html("div", "name", name && html("b", "", name), ...small, scale);
  if (name) label.title = note ? `${name}: ${note}` : name;
  return html("div", `row ${tone}`, label, svg("svg", { width: view.length * step, height }, marks));
}

// Stretches of gaps with one number of viewers, as [first, last, viewers].
function stretches(view) {
  const found = [];
  for (const at of gapsOf(view)) {
    if (found.at(-1)?.[2] === view.viewers[at]) found.at(-1)[1] = at;
    else found.push([at, at, view.viewers[at]]);
  }
  return found;
}

const unseenOf = (view) => stretches(view).filter(([, , viewers]) => !viewers);
const span = ([first, last], step, y, height) =>
  box((first - 0.5) * step, y, (last - first + 1) * step, height);

// Repeats a stretch's caption about twice a screen, so that one is in sight wherever the chart is scrolled.
function captions([first, last], step, y, words, least) {
  const width = (last - first + 1) * step;
  const count = width < least ? 0 : Math.ceil(width / 400);
  const places = Array.from(
    { length: count },
    (_, part) => (first - 0.5) * step + (width * (part + 0.5)) / count,
  );
  return places.map((x) => text(x, y, words));
}

function votesRow(view, step) {
  const floor = VOTES_HEIGHT - 6;
  const y = (share) => floor - share * (floor - HEADROOM);
  const width = Math.min(step * 0.66, 16);
  const bar = (at) => box(at * step - width / 2, y(view.share(at)), width, floor - y(view.share(at)));
  const on = (radius) => (at) => disc(at * step, y(view.share(at)), radius);
  const radius = Math.max(3.2, Math.min(width / 2 + 0.8, 6));
  const rule = (share) => `M0 ${y(share)}H${view.length * step}`;
  const ticks = ticksFor(view.evenViewers);
  const scale = svg(
    "svg",
    { width: 1, height: 1 },
    ticks.map(([share, words]) => text(-5, y(share) + 4, words, "end")),
  );
  const hatch = {
    id: "hatch",
    width: 6,
    height: 6,
    patternUnits: "userSpaceOnUse",
    patternTransform: "rotate(45)",
  };
  const peaks = [...view.crowdTrack.cuts];
  const heading = view.evenViewers ? ["Votes", `of ${view.evenViewers}`] : ["Share", "of viewers"];
  return row(view, step, { name: heading[0], note: heading[1], height: VOTES_HEIGHT, scale }, [
    svg("pattern", hatch, [svg("path", { d: "M3 0V6" })]),
    path("grid", ticks.map(([share]) => rule(share))),
    path("unseen", unseenOf(view).map((each) => span(each, step, HEADROOM, floor - HEADROOM))),
    ...unseenOf(view).flatMap((each) => captions(each, step, y(0.6), "unseen", 50)),
    path("bars", gapsOf(view).filter((at) => view.votes[at]).map(bar)),
    path("peak", peaks.map(bar)),
    path("peak", peaks.map(on(radius))),
    view.counted && path("mean", [rule(view.threshold.share)]),
    path("ring", [...(view.ringed?.cuts ?? [])].map(on(radius + 3.2))),
  ]);
}

// Bars show counts of votes if every seen gap had as many viewers. Otherwise they show shares of viewers,
// since counts could not be compared.
function ticksFor(viewers) {
  if (!viewers) return [0, 0.25, 0.5, 0.75, 1].map((share) => [share, percent(share)]);
  const stride = [1, 2, 5, 10, 20, 50, 100, 200].find((each) => viewers / each <= 6) ??
    Math.ceil(viewers / 5);
  return Array.from(
    { length: Math.floor(viewers / stride) + 1 },
    (_, at) => [(at * stride) / viewers, at * stride],
  );
}

function axisRow(view, step) {
  const stride = step > 24 ? 1 : step > 8 ? 5 : 10;
  const numbered = gapsOf(view).filter((at) => (at + 1) % stride === 0);
  return row(view, step, { note: "before utterance", height: 20 }, [
    path("grid", numbered.map((at) => `M${at * step} -6v6`)),
    ...numbered.map((at) => text(at * step, 13, at + 1)),
  ]);
}

function viewersRow(view, step) {
  const seen = stretches(view).filter(([, , viewers]) => viewers);
  const most = Math.max(...seen.map(([, , viewers]) => viewers));
  return row(view, step, { name: "Viewers", height: 26 }, [
    path("level", seen.map((each) => span(each, step, 22 - (18 * each[2]) / most, (18 * each[2]) / most))),
    ...seen.flatMap((each) => captions(each, step, 17, each[2], 18)),
  ]);
}

function trackRow(view, step, track) {
  const top = track.scores ? 32 : 8;
  const edges = [0, ...track.cuts, view.length];
  const blocks = edges.slice(1).map((end, at) =>
    box(edges[at] * step + 2.5, top, (end - edges[at]) * step - 5, 13)
  );
  const marks = [
    track.known && path("segments", blocks),
    path("cuts", [...track.cuts].map((at) => box(at * step - 1.25, top - 2, 2.5, 17))),
    track.scores && curve(track, step, top - 5),
  ];
  if (track === view.crowdTrack) {
    const unseen = unseenOf(view).map((each) => span(each, step, top, 13));
    const differs = (view.fit?.differs ?? []).map((at) => diamond(at * step, top + 6.5));
    marks.push(path("blank", unseen), path("unseen", unseen), path("differs", differs));
  }
  const { name, note, tone } = track;
  return row(
    view,
    step,
    { name, note, tone, aside: track.curve && `line: ${track.curve}`, height: top + 22 },
    marks,
  );
}

// A gap without a score breaks the line.
function curve({ scores, range }, step, floor) {
  const known = scores.filter((score) => score !== null);
  const [low, high] = range ?? [Math.min(...known), Math.max(...known)];
  const y = (score) => floor - ((floor - 4) * (score - low)) / (high - low || 1);
  const point = (score, at) => `${scores[at - 1] === null ? "M" : "L"}${at * step} ${y(score).toFixed(1)}`;
  return path("curve", scores.map((score, at) => (score === null ? "" : point(score, at))));
}

// Responses that do not overlap share a line, so there are only as many lines as the busiest passage needs.
function rasterRow(view, step) {
  const ends = [];
  const placed = view.responses.toSorted((one, other) => one.start - other.start).map((response) => {
    const free = ends.findIndex((end) => end <= response.start);
    const lane = free < 0 ? ends.length : free;
    ends[lane] = response.stop - 1;
    return [response, lane];
  });
  const pitch = Math.max(2, Math.min(9, Math.floor(120 / ends.length)));
  const [height, width] = [pitch > 3 ? pitch - 1 : pitch, Math.min(step * 0.66, 16)];
  const strips = placed.map(([{ volunteer, start, stop, cuts, excluded, setAside }, lane]) => {
    const y = 8 + lane * pitch;
    return svg("g", { class: excluded || setAside ? "response excluded" : "response" }, [
      svg("title", {}, [
        `${volunteer}: ${counted(cuts.length, "mark")}${excluded ? ", excluded" : ""}${
          setAside ? ", set aside" : ""
        }`,
      ]),
      svg("rect", {
        x: (start + 0.5) * step + 1,
        y,
        width: Math.max(0, (stop - start - 1) * step - 2),
        height,
      }),
      path("", cuts.map((at) => box(at * step - width / 2, y, width, height))),
    ]);
  });
  return row(view, step, {
    name: "Responses",
    note: "one a row",
    height: Math.max(34, 10 + ends.length * pitch),
  }, strips);
}

function drawOverview(view) {
  const bar = (at) => box(at - 0.5, 1 - view.share(at), 1.4, view.share(at));
  const whole = svg("svg", { viewBox: `0 -0.1 ${view.length} 1.1`, preserveAspectRatio: "none" }, [
    path("level", unseenOf(view).map((each) => span(each, 1, -0.1, 1.1))),
    path("bars", gapsOf(view).map(bar)),
    path("peak", [...view.crowdTrack.cuts].map(bar)),
  ]);
  byId("overview").replaceChildren(whole, html("div", "window"));
}

function drawLegend(view) {
  const { name, share } = view.threshold;
  const level = view.evenViewers ? (share * view.evenViewers).toFixed(1) : percent(share);
  const excluded = view.responses.filter((response) => response.excluded).length;
  const setAside = view.responses.filter((response) => response.setAside).length;
  const entries = [
    [view.counted, path("peak", [disc(8, 7, 4)]), "crowd boundary"],
    [view.ringed, path("ring", [disc(8, 7, 5.5)]), view.ringed?.name],
    [view.counted, path("mean", ["M1 7H15"]), `${name} (${level})`],
    [unseenOf(view).length, path("unseen", [box(1, 1, 14, 12)]), "unseen"],
    [view.fit?.differs.length, path("differs", [diamond(8, 7)]), "differs from peak"],
    [excluded, svg("g", { class: "excluded" }, [path("", [box(4, 3, 8, 8)])]), `${excluded} excluded`],
    [setAside, svg("g", { class: "excluded" }, [path("", [box(4, 3, 8, 8)])]), `${setAside} set aside`],
    [true, path("shade", [box(1, 1, 14, 12)]), "shown in transcript"],
  ];
  const item = ([, mark, words]) => html("li", "", svg("svg", { width: 16, height: 14 }, [mark]), words);
  byId("legend").replaceChildren(...entries.filter(([shown]) => shown).map(item));
}
