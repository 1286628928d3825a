// The timeline's controls, and the ways into it from the other views.

const SHORTEST_SIGHT_NS = 20;
const ZOOM_STEP = 1.5;

/** @type {HTMLCanvasElement} */
const lanesCanvas = Object.assign(makeCanvas("Timeline of cores, threads and locks", tipInLanes), {
    id: "lanes",
    tabIndex: 0,
});
const timelinePanel = make("div", { id: "panel" });
const timelineStatus = make("span", { id: "status", className: "quiet", role: "status" });
const sightText = make("span", { id: "sight", className: "quiet" });
const timelineSearch = searchBox("Search, then Enter", () => {
    const wanted = timelineSearch.value.toLowerCase();
    sight.matches = wanted ? texts.map((text) => text.toLowerCase().includes(wanted)) : null;
    latestMatch = -1;
    timelineStatus.textContent = "";
    drawTimeline();
});
let latestMatch = -1;
/** Where the pointer is across the lanes, from 0 to 1. */
let pointerShare = 0.5;

function drawTimeline() {
    const room = innerHeight - lanesCanvas.getBoundingClientRect().top - scrollY - 76;
    sightText.textContent = `${duration(sight.to - sight.from)} from ${duration(sight.from)}`;
    drawLanes(lanesCanvas, Math.max(300, timelinePanel.hasChildNodes() ? room - 190 : room));
}

/** @param {number} from @param {number} to */
function look(from, to) {
    const length = Math.max(Math.min(to - from, data.to_ns - data.from_ns), SHORTEST_SIGHT_NS);
    sight.from = Math.max(data.from_ns, Math.min((from + to - length) / 2, data.to_ns - length));
    sight.to = sight.from + length;
    drawTimeline();
}

/** @param {number} factor Above 1 to see more. */
function zoom(factor) {
    const length = sight.to - sight.from;
    const wanted = Math.max(length * factor, SHORTEST_SIGHT_NS);
    const from = sight.from + (length - wanted) * pointerShare;
    look(from, from + wanted);
}

/** @param {number} share Of what is in sight. @param {number} down In pixels. */
function pan(share, down = 0) {
    const shift = (sight.to - sight.from) * share;
    sight.scroll += down;
    look(sight.from + shift, sight.to + shift);
}

/** @param {Lane | undefined} lane @param {number} place */
function scrollToLane(lane, place = 0) {
    const top = lane ? (laneTops().get(lane) ?? 0) + place * STRIP : RULER;
    if (top < RULER || top > lanesCanvas.clientHeight - 3 * STRIP) sight.scroll += top - lanesCanvas.clientHeight / 3;
}

/** @param {MouseEvent} event */
const shareAt = (event) => Math.max(0, Math.min(1, (event.offsetX - GUTTER) / (lanesCanvas.clientWidth - GUTTER)));

/** @param {MouseEvent} event */
const timeAt = (event) => sight.from + shareAt(event) * (sight.to - sight.from);

/** @param {MouseEvent} event */
const laneAt = (event) =>
    [...laneTops()].find(
        ([lane, top]) => event.offsetY >= Math.max(top, RULER) && event.offsetY < top + laneHeight(lane),
    );

/** @param {MouseEvent} event */
function tipInLanes(event) {
    pointerShare = shareAt(event);
    const [lane, top] = laneAt(event) ?? [];
    if (!lane || top === undefined || event.buttons) return "";
    if (event.offsetX < GUTTER)
        return lane.thread ? `${lane.title}, priority ${lane.detail}` : `${lane.title} ${lane.detail}`;
    const strip = lane.strips[lane.isOpen ? Math.floor((event.offsetY - top) / STRIP) : 0];
    if (!strip) return "";
    const time = timeAt(event),
        near = (2 * (sight.to - sight.from)) / lanesCanvas.clientWidth;
    const next = firstEndingAt(strip, time);
    if (strip.starts[next] <= time + near) return describeItem(strip, next);
    return next > 0 && (strip.kind === VALUE || strip.ends[next - 1] >= time - near)
        ? describeItem(strip, next - 1)
        : "";
}

/** @param {number} from @param {number} to */
function commandFor(from, to) {
    const isWhole = !leftOut().some(([start, end]) => start < to && end > from);
    const options = `--from ${Math.floor(from)}ns --to ${Math.ceil(to)}ns`;
    return isWhole
        ? `For corrected times: rtscope functions ${options}`
        : `Some of this is left out. For all of it: rtscope export html ${options}`;
}

/** @param {number} from @param {number} to */
function showFigures(from, to) {
    /** @type {Map<string, Row>[]} */
    const [owners, calls] = [new Map(), new Map()];
    for (const strip of lanes.flatMap((lane) => lane.strips).filter(({ kind }) => kind === SLICE || kind === CALL)) {
        for (let i = firstEndingAt(strip, from); i < strip.starts.length && strip.starts[i] < to; i++) {
            const sums = strip.kind === SLICE ? owners : calls,
                name = itemName(strip, i);
            const row = sums.get(name) ?? { name, wall_ns: 0, calls: 0 };
            row.wall_ns += Math.round(Math.min(strip.ends[i], to) - Math.max(strip.starts[i], from));
            row.calls += Number(strip.starts[i] >= from);
            sums.set(name, row);
        }
    }
    /** @param {Map<string, Row>} sums @param {string} columns */
    const longest = (sums, columns) =>
        tableOf([...sums.values()].sort((a, b) => b.wall_ns - a.wall_ns).slice(0, HOTTEST), columns);
    timelinePanel.replaceChildren(
        make("h2", {}, `${duration(to - from)} from ${duration(from)}, as stamped`),
        note(commandFor(from, to)),
        make("div", { className: "columns" }, longest(owners, "name wall_ns"), longest(calls, "name calls wall_ns")),
    );
}

function findNext() {
    const after = latestMatch >= 0 ? latestMatch : sight.from - 1;
    let found = null;
    for (const lane of sight.matches ? lanes : []) {
        for (const [place, strip] of lane.strips.entries()) {
            let i = firstPast(strip.starts.length, (index) => strip.starts[index] > after);
            while (i < strip.starts.length && !sight.matches?.[strip.texts[i]]) i++;
            if (i < strip.starts.length && (!found || strip.starts[i] < found.strip.starts[found.i]))
                found = { lane, place, strip, i };
        }
    }
    timelineStatus.textContent = found
        ? describeItem(found.strip, found.i).replace("\n", " ")
        : "No later match; Enter starts again";
    latestMatch = found ? found.strip.starts[found.i] : 0;
    if (!found) return;
    const end = found.strip.ends[found.i],
        margin = Math.max(end - latestMatch, 200);
    found.lane.isOpen = true;
    sight.marked = [latestMatch, end];
    scrollToLane(found.lane, found.place);
    look(latestMatch - margin, end + margin);
}

/** @param {number} from @param {number} to @param {Node[]} panel @param {number[] | null} marked @param {number} [thread] */
function showStretch(from, to, panel = [], marked = null, thread) {
    timelinePanel.replaceChildren(...panel);
    sight.marked = marked;
    showView("timeline");
    const lane = lanesByKey.get(`thread ${thread}`);
    if (lane) lane.isOpen = true;
    scrollToLane(lane);
    look(from, to);
    lanesCanvas.focus({ preventScroll: true });
}

/** @param {number} thread */
const showThread = (thread) => showStretch(data.from_ns, data.to_ns, [], null, thread);

/** @param {number} thread @param {number} release @param {number} response */
function showJob(thread, release, response) {
    /** @type {Part | undefined} */
    const part = data.explanations.find(
        (/** @type {Part} */ { job }) => job.thread_id === thread && job.release_ns === release,
    );
    const panel = part
        ? [
              make("p", { className: "card finding" }, part.job.summary),
              tableOf(part.rows, "ns percent cause by function"),
          ]
        : [
              make(
                  "p",
                  { className: "card" },
                  `This job took ${duration(response)}. For its causes: rtscope explain ${thread} --at ${release + response - 1}ns`,
              ),
          ];
    const end = release + response;
    showStretch(
        release - response / 4,
        end + response / 4,
        [...panel, note(commandFor(release, end))],
        [release, end],
        thread,
    );
}

/** @param {PointerEvent} press */
function drag(press) {
    const start = timeAt(press);
    const lane = laneAt(press)?.[0];
    if (press.offsetX < GUTTER) {
        if (lane) lane.isOpen = !lane.isOpen;
        drawTimeline();
        return;
    }
    lanesCanvas.setPointerCapture(press.pointerId);
    sight.marked = null;
    lanesCanvas.onpointermove = (event) => {
        if (press.shiftKey) return pan((start - timeAt(event)) / (sight.to - sight.from), -event.movementY);
        sight.marked = [start, timeAt(event)].sort((a, b) => a - b);
        drawTimeline();
    };
    lanesCanvas.onpointerup = () => {
        lanesCanvas.onpointermove = lanesCanvas.onpointerup = null;
        if (sight.marked) showFigures(sight.marked[0], sight.marked[1]);
        else if (!press.shiftKey) timelinePanel.replaceChildren();
        drawTimeline();
    };
}

/** @type {Record<string, () => void>} */
const TIMELINE_KEYS = {
    w: () => zoom(1 / ZOOM_STEP),
    s: () => zoom(ZOOM_STEP),
    a: () => pan(-0.1),
    d: () => pan(0.1),
    arrowleft: () => pan(-0.1),
    arrowright: () => pan(0.1),
    arrowup: () => pan(0, -3 * STRIP),
    arrowdown: () => pan(0, 3 * STRIP),
    0: () => look(data.from_ns, data.to_ns),
    "/": () => timelineSearch.focus(),
    f() {
        showFigures(sight.from, sight.to);
        drawTimeline();
    },
};

/** @returns {View} */
function timelineView() {
    lanesCanvas.onpointerdown = drag;
    lanesCanvas.addEventListener("wheel", (event) => {
        event.preventDefault();
        pointerShare = shareAt(event);
        if (event.offsetX < GUTTER || event.shiftKey) pan(0, event.deltaY || event.deltaX);
        else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan(event.deltaX / lanesCanvas.clientWidth);
        else zoom(ZOOM_STEP ** (event.deltaY / 100));
    });
    timelineSearch.onkeydown = (event) => void (event.key === "Enter" && findNext());
    const kept = data.timeline.windows.reduce(
        (/** @type {number} */ sum, /** @type {number[]} */ [from, to]) => sum + to - from,
        0,
    );
    const notes = [
        leftOut().length
            ? `The page has ${duration(kept)} in full: the start, and around each finding and worst job. --from and --to give any other stretch.`
            : "",
        run.mode === "totals" ? "Totals have no single calls." : "",
    ];
    const root = make(
        "section",
        {},
        make(
            "div",
            { className: "bar" },
            timelineSearch,
            make("button", { onclick: TIMELINE_KEYS[0] }, "Whole run"),
            sightText,
            timelineStatus,
        ),
        ...notes.filter(Boolean).map(note),
        lanesCanvas,
        make(
            "div",
            { className: "bar" },
            ...legend([
                ["runs", STATE_FILLS[1]],
                ["ready", STATE_FILLS[2]],
                ["waits", STATE_FILLS[4]],
                ["interrupt", "var(--irq)"],
                ["agent", "var(--agent)"],
                ["away", "var(--away)"],
                ["lost", "var(--unknown)"],
            ]),
            note("↓ wake-up  ⇣ migration · Wheel, W, S: zoom · A, D, Shift-drag: pan · ↑ ↓: lanes · Drag, F: figures"),
        ),
        timelinePanel,
    );
    addEventListener("keydown", (event) => {
        const act = TIMELINE_KEYS[event.key.toLowerCase()];
        if (!act || root.hidden || event.target === timelineSearch || event.ctrlKey || event.metaKey || event.altKey)
            return;
        event.preventDefault();
        act();
    });
    return { root, draw: drawTimeline };
}
