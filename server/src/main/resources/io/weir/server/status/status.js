// Shows GET v1/status. All that comes from the server goes into text nodes; the page's policy forbids parsing markup.

const POLL_MILLIS = 2000;
const TIMEOUT_MILLIS = 15000;
const CHART_MILLIS = 5 * 60 * 1000;
/** Samples further apart than this have an outage between them, or a time when nobody looked. */
const CHART_GAP_MILLIS = 3 * POLL_MILLIS;
/** A view that rejects this share of its messages is not "ok". */
const NOTABLE_REJECTS = 0.01;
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
let latest;
let outage = false;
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
  const runs = [[]];
  for (const sample of samples) {
    if (sample.afterGap || sample.values[index] === undefined) runs.push([]);
    if (sample.values[index] !== undefined) runs.at(-1).push(sample);
  }
  const line = (run) => {
    const points = run.map((sample) => `${x(sample)},${40 - (38 * sample.values[index]) / (peak || 1)}`).join(" ");
    return [shape("polygon", { points: `${x(run[0])},40 ${points} ${x(run.at(-1))},40` }), shape("polyline", { points })];
  };
  const now = samples.at(-1).values[index];
  return element(
    "figure",
    "",
    element("figcaption", "", title, element("b", "", now === undefined ? "–" : format(now))),
    shape(
      "svg",
      { viewBox: "0 0 100 40", preserveAspectRatio: "none", "aria-hidden": "true" },
      ...runs.filter((run) => run.length).flatMap(line),
    ),
    element("div", "scale", known.length ? `peak ${format(peak)} in the last ${duration(Math.round(span / 1000))}` : ""),
  );
}

/** It scrolls sideways where the page is too narrow for its numbers. */
function table(className, headings, rows) {
  const row = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  return rows.length
    ? element("div", "scroll", element("table", className, row("th", headings), ...rows.map((cells) => row("td", cells))))
    : "";
}

const text = (words) => element("span", "text", words);
const time = (iso) => (iso ? `${iso.slice(0, 10)} ${iso.slice(11, 19)} UTC` : "–");
const label = (view) => `${view.name} v${view.version}`;

function facts({ live, committed, uncommitted, complete_until }, now) {
  return [
    live && `${count(sum(live.next_offsets))} stored`,
    uncommitted.messages !== undefined && `${count(uncommitted.messages)} uncommitted`,
    committed?.at && `commit ${committed.commit}, ${duration(Math.max(0, now - Date.parse(committed.at)) / 1000)} ago`,
    committed?.counted < committed?.commit && `views counted up to commit ${committed.counted}`,
    complete_until && `complete until ${time(complete_until)}`,
    live && `owner ${live.owner}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function rejectRow(view, reject) {
  const cut = new TextEncoder().encode(reject.payload).length < reject.payload_bytes;
  return [
    `${view.name} ${reject.partition}:${reject.offset}`,
    time(reject.ingested_at),
    text([reject.column, reject.reason].filter(Boolean).join(": ")),
    text(reject.payload === undefined ? "needs the subscribe right" : reject.payload + (cut ? "…" : "")),
  ];
}

const problems = (list) => list.map((problem) => element("p", "problem", problem.message));

function rejectedShare(view) {
  return view.rejected / (view.kept + view.filtered + view.rejected || 1);
}

/** The worst thing about a topic. Those of a lower rank come first. */
function stateOf(topic, status) {
  const share = Math.max(0, ...topic.views.map(rejectedShare));
  if (topic.hold) return { rank: 0, kind: "bad", words: "held" };
  if (topic.problems.length || status.problems.length) return { rank: 1, kind: "bad", words: "needs attention" };
  if (share >= NOTABLE_REJECTS) return { rank: 2, kind: "doubtful", words: `${Math.round(100 * share)}% rejected` };
  return { rank: 3, kind: "", words: "ok" };
}

function backfill(view) {
  const { total, read, seconds_left, failure } = view.backfill ?? {};
  const progress = total && !failure ? `${Math.floor((100 * read) / total)}% of ${count(total)} messages backfilled` : "";
  const words = [
    progress,
    progress && seconds_left !== undefined && `about ${duration(seconds_left)} left`,
    view.incoming && "it gets the view's name once it is filled",
  ].filter(Boolean);
  return words.length ? element("p", "note", `${label(view)}: ${words.join(", ")}`) : "";
}

function partitions({ name, live, committed }) {
  const offsets = live?.next_offsets ?? committed?.next_offsets ?? [];
  const known = (list, partition) => (list?.[partition] === undefined ? "–" : count(list[partition]));
  const details = element("details", "", element("summary", "", `Offsets of ${count(offsets.length)} partitions`));
  details.dataset.topic = name;
  details.open = byId("topics").querySelector(`details[data-topic="${CSS.escape(name)}"]`)?.open ?? offsets.length <= 8;
  details.append(
    table(
      "partitions",
      ["Partition", "Next offset", "Committed up to"],
      offsets.map((_, partition) => [count(partition), known(live?.next_offsets, partition), known(committed?.next_offsets, partition)]),
    ),
  );
  return offsets.length ? details : "";
}

function card(topic, status) {
  const state = stateOf(topic, status);
  const byEventTime = topic.views.some((view) => view.late !== undefined);
  const section = element(
    "section",
    "",
    element("h2", "", topic.name, element("span", `state ${state.kind}`.trim(), state.words)),
    element("p", "facts", facts(topic, Date.parse(status.at))),
    ...problems(topic.problems),
    ...topic.views.map(backfill),
    element("div", "charts", ...CHARTS.map((kind, index) => chart(kind, index, history.get(topic.name)))),
    table(
      "views",
      ["View", "Kept", "Filtered", "Rejected", "Failed", "In gaps", "Complete until", ...(byEventTime ? ["By event time", "Late rows"] : [])],
      topic.views.map((view) => [
        label(view),
        ...[view.kept, view.filtered, view.rejected, view.failed, view.missing].map((number) => count(number)),
        time(view.complete_until),
        ...(byEventTime ? [time(view.event_complete_until), view.late === undefined ? "–" : count(view.late)] : []),
      ]),
    ),
    table(
      "causes",
      ["Latest rejects of", "Count", "Column", "Reason"],
      topic.views.flatMap((view) =>
        view.reject_causes.map((cause) => [label(view), count(cause.count), cause.column ?? "–", text(cause.reason ?? "needs the subscribe right")]),
      ),
    ),
    table(
      "rejects",
      ["Sample reject", "Ingested", "Reason", "Payload"],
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
      topic.groups.map((group) => [group.protocol ? `${group.name} (${group.protocol})` : group.name, count(group.lag)]),
    ),
    partitions(topic),
  );
  section.dataset.topic = topic.name;
  return section;
}

/** It names the address that this page came from, which may be a proxy's. */
function firstStep() {
  const url = new URL("v1/topics/events/messages", location.href).href.replaceAll("'", "%27");
  const token = sessionStorage.getItem(TOKEN) ? ` -H "Authorization: Bearer $WEIR_TOKEN"` : "";
  return element(
    "section",
    "",
    element("p", "facts", `There are no topics to show. This makes one${token && ", with your token in WEIR_TOKEN"}:`),
    element("pre", "", `curl${token} -d '{"hello": "world"}' '${url}'`),
  );
}

function remember(status) {
  const now = Date.parse(status.at);
  history = new Map(
    status.topics.map((topic) => {
      const earlier = (history.get(topic.name) ?? []).filter((sample) => now - sample.time <= CHART_MILLIS);
      const afterGap = outage || now - earlier.at(-1)?.time > CHART_GAP_MILLIS;
      return [topic.name, [...earlier, { time: now, afterGap, values: CHARTS.map((kind) => kind.value(topic)) }]];
    }),
  );
}

function summarise(status) {
  const troubled = status.topics.filter((topic) => stateOf(topic, status).kind).length;
  return [
    `${count(status.topics.length)} topics`,
    troubled ? `${count(troubled)} to look at` : "all ok",
    `${count(sum(status.topics.map((topic) => topic.live?.messages_per_second ?? 0)))} messages per second`,
  ].join(" · ");
}

/** Someone who is copying keeps their selection: its card stays as it is, and the others go on. */
function showTopics() {
  const status = latest;
  const wanted = byId("filter").value.trim().toLowerCase();
  const selection = getSelection();
  const old = [...byId("topics").children];
  const held = selection.isCollapsed ? [] : old.filter((node) => selection.containsNode(node, true));
  const topics = status.topics
    .filter((topic) => topic.name.toLowerCase().includes(wanted))
    .sort((one, other) => stateOf(one, status).rank - stateOf(other, status).rank);
  const cards = topics.map((topic) => held.find((node) => node.dataset.topic === topic.name) ?? card(topic, status));
  if (!status.topics.length) cards.push(held[0] ?? firstStep());
  else if (!topics.length) cards.push(element("p", "facts", "No topic has that in its name."));
  // To move a node would end the selection in it, so the others are put around it.
  const kept = held.filter((node) => cards.includes(node));
  old.filter((node) => !kept.includes(node)).forEach((node) => node.remove());
  let next = null;
  for (const node of cards.reverse()) {
    if (!kept.includes(node)) byId("topics").insertBefore(node, next);
    next = node;
  }
  const paused = kept.map((node) => node.dataset.topic).filter(Boolean);
  byId("paused").textContent = `Paused while its text is selected: ${paused.join(", ")}`;
  byId("paused").hidden = !paused.length;
}

/** To write the same text again would end a selection in it. */
function setText(id, words) {
  if (byId(id).textContent !== words) byId(id).textContent = words;
}

function show(status) {
  remember(status);
  latest = status;
  const { role, grpc, http, kafka } = status.door;
  setText("addresses", `${role} · grpc ${grpc} · http ${http}${kafka ? ` · kafka ${kafka}` : ""} · lake ${status.lake}`);
  setText("summary", summarise(status));
  byId("overview").hidden = status.topics.length < 2 && !byId("filter").value;
  byId("problems").replaceChildren(...problems(status.problems));
  showTopics();
}

function notice(words) {
  setText("notice", words);
  byId("notice").hidden = !words;
  document.body.classList.toggle("stale", Boolean(words));
}

function askForToken(refused) {
  sessionStorage.removeItem(TOKEN);
  history.clear();
  latest = undefined;
  ["overview", "paused"].forEach((id) => (byId(id).hidden = true));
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
    outage = false;
  } catch (failure) {
    if (thisPoll !== latestPoll) return;
    outage = true;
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
  clearTimeout(timer);
  latestPoll++;
  askForToken(false);
});

byId("filter").addEventListener("input", () => latest && showTopics());

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && byId("login").hidden) poll();
});

poll();
