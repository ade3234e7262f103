// Shows GET v1/status. All that comes from the server goes into text nodes; the page's policy forbids parsing markup.

const POLL_MILLIS = 2000;
const TIMEOUT_MILLIS = 15000;
const CHART_MILLIS = 5 * 60 * 1000;
const TOKEN = "weir-token";
const SVG = "http://www.w3.org/2000/svg";

const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en", { maximumFractionDigits: 1 }).format;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function duration(seconds) {
  if (seconds < 120) return `${count(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${count(seconds / 3600)} h`;
}

const CHARTS = [
  { title: "Messages per second", format: count, value: (topic) => topic.live?.messages_per_second },
  { title: "Oldest uncommitted", format: duration, value: (topic) => topic.uncommitted.oldest_seconds },
  {
    title: "Largest group lag",
    format: count,
    value: (topic) => (topic.groups.length ? Math.max(...topic.groups.map((group) => group.lag)) : undefined),
  },
];

/** For each topic, what the charts have been given while this page was open. */
let history = new Map();
let timer;
let latestPoll = 0;

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS(SVG, tag);
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

function chart({ title, format }, index, samples) {
  const known = samples.filter((sample) => sample.values[index] !== undefined);
  const peak = Math.max(0, ...known.map((sample) => sample.values[index]));
  const span = samples.at(-1).time - samples[0].time;
  const x = (sample) => (span ? (100 * (sample.time - samples[0].time)) / span : 100);
  const points = known.map((sample) => `${x(sample)},${40 - (38 * sample.values[index]) / (peak || 1)}`).join(" ");
  const area = known.length ? `${x(known[0])},40 ${points} ${x(known.at(-1))},40` : "";
  const now = samples.at(-1).values[index];
  return element(
    "figure",
    "",
    element("figcaption", "", title, element("b", "", now === undefined ? "–" : format(now))),
    shape(
      "svg",
      { viewBox: "0 0 100 40", preserveAspectRatio: "none", "aria-hidden": "true" },
      shape("polygon", { points: area }),
      shape("polyline", { points }),
    ),
    element("div", "scale", known.length ? `peak ${format(peak)} in the last ${duration(Math.round(span / 1000))}` : ""),
  );
}

function table(className, headings, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return rows.length ? element("table", className, row("th", headings), ...rows.map((cells) => row("td", cells))) : "";
}

function facts({ live, committed, uncommitted }, now) {
  return [
    live && `${count(sum(live.next_offsets))} stored`,
    uncommitted.messages !== undefined && `${count(uncommitted.messages)} uncommitted`,
    committed?.at && `commit ${committed.commit}, ${duration(Math.max(0, now - Date.parse(committed.at)) / 1000)} ago`,
    committed?.counted < committed?.commit && `views counted up to commit ${committed.counted}`,
    live && `owner ${live.owner}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function rejectRow(view, reject) {
  const cut = new TextEncoder().encode(reject.payload).length < reject.payload_bytes;
  return [
    `${view.name} ${reject.partition}:${reject.offset}`,
    [reject.column, reject.reason].filter(Boolean).join(": "),
    reject.payload === undefined ? "needs the subscribe right" : reject.payload + (cut ? "…" : ""),
  ];
}

const problems = (list) => list.map((problem) => element("p", "problem", problem.message));

function card(topic, status) {
  const healthy = !topic.problems.length && !status.problems.length;
  const state = topic.hold ? "held" : healthy ? "ok" : "needs attention";
  return element(
    "section",
    "",
    element("h2", "", topic.name, element("span", healthy ? "state" : "state bad", state)),
    element("p", "facts", facts(topic, Date.parse(status.at))),
    ...problems(topic.problems),
    element("div", "charts", ...CHARTS.map((kind, index) => chart(kind, index, history.get(topic.name)))),
    table(
      "views",
      ["View", "Kept", "Filtered", "Rejected", "Failed", "In gaps"],
      topic.views.map((view) => [
        `${view.name} v${view.version}`,
        ...[view.kept, view.filtered, view.rejected, view.failed, view.missing].map((number) => count(number)),
      ]),
    ),
    table(
      "rejects",
      ["Sample reject", "Reason", "Payload"],
      topic.views.flatMap((view) => view.rejects.map((reject) => rejectRow(view, reject))),
    ),
    table(
      "files",
      ["Table", "Files", "Mean KiB", "Due to be merged", "Replaced MiB"],
      topic.tables.map((files) => [
        files.name,
        count(files.files),
        count(files.mean_bytes / 2 ** 10),
        files.backlog === undefined ? "–" : count(files.backlog),
        count(files.replaced_bytes / 2 ** 20),
      ]),
    ),
    table(
      "groups",
      ["Group", "Lag"],
      topic.groups.map((group) => [group.name, count(group.lag)]),
    ),
  );
}

function remember(status) {
  const time = Date.parse(status.at);
  history = new Map(
    status.topics.map((topic) => [
      topic.name,
      [
        ...(history.get(topic.name) ?? []).filter((sample) => time - sample.time <= CHART_MILLIS),
        { time, values: CHARTS.map((kind) => kind.value(topic)) },
      ],
    ]),
  );
}

function show(status) {
  remember(status);
  const { role, grpc, http } = status.door;
  byId("addresses").textContent = `${role} · grpc ${grpc} · http ${http} · lake ${status.lake}`;
  byId("problems").replaceChildren(...problems(status.problems));
  // Someone who is copying a payload keeps their selection.
  if (getSelection().isCollapsed || !byId("topics").contains(getSelection().anchorNode)) {
    const cards = status.topics.map((topic) => card(topic, status));
    byId("topics").replaceChildren(...(cards.length ? cards : [element("p", "facts", "There are no topics to show.")]));
  }
}

function notice(text) {
  byId("notice").textContent = text;
  byId("notice").hidden = !text;
  document.body.classList.toggle("stale", Boolean(text));
}

function askForToken(refused) {
  sessionStorage.removeItem(TOKEN);
  history.clear();
  ["addresses", "problems", "topics"].forEach((id) => byId(id).replaceChildren());
  notice(refused ? "The token is not one of this Weir's." : "");
  byId("forget").hidden = true;
  byId("login").hidden = false;
  byId("token").focus();
}

async function poll() {
  clearTimeout(timer);
  const thisPoll = ++latestPoll;
  const token = sessionStorage.getItem(TOKEN);
  try {
    const response = await fetch("v1/status", {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
      signal: AbortSignal.timeout(TIMEOUT_MILLIS),
    });
    const body = await response.json();
    if (thisPoll !== latestPoll) return;
    if (response.status === 401) return askForToken(Boolean(token));
    if (!response.ok) throw new Error(body.error);
    notice("");
    byId("forget").hidden = !token;
    show(body);
  } catch (failure) {
    if (thisPoll !== latestPoll) return;
    notice(`Weir does not answer: ${failure.message}`);
  }
  // A tab that nobody looks at costs the server nothing.
  if (!document.hidden) timer = setTimeout(poll, POLL_MILLIS);
}

byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  const token = byId("token").value.trim();
  byId("token").value = "";
  // A header cannot carry anything else, and no token has it.
  if (!/^[!-~]+$/.test(token)) return askForToken(true);
  sessionStorage.setItem(TOKEN, token);
  byId("login").hidden = true;
  poll();
});

byId("forget").addEventListener("click", () => {
  sessionStorage.removeItem(TOKEN);
  poll();
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && byId("login").hidden) poll();
});

poll();
