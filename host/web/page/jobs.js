// Each thread's response times, over the run and as a histogram.

const JOBS_HEIGHT = 280;
const REACH_PIXELS = 12;

/** @param {HTMLCanvasElement} canvas @param {Row} thread */
function drawHistogram(canvas, thread) {
    /** @type {{least_ns: number, most_ns: number, counts: number[]}} */
    const { least_ns, most_ns, counts } = thread.histogram ?? { least_ns: 0, most_ns: 1, counts: [] };
    const bin = Math.max(most_ns - least_ns, most_ns / 32) / Math.max(counts.length, 1);
    const up = { from: 0, to: Math.max(...counts, 1) * 1.05, text: (/** @type {number} */ jobs) => count(jobs) };
    const { pen, x, y } = drawAxes(
        canvas,
        JOBS_HEIGHT,
        timeAxis(Math.max(least_ns - bin, 0), least_ns + (counts.length + 1) * bin),
        up,
    );
    counts.forEach((jobs, index) => {
        const from = least_ns + index * bin,
            height = jobs && Math.max(y(0) - y(jobs), 3);
        pen.fillStyle = colour(thread.missed && from + bin > thread.deadline_ns ? "late" : "thread");
        pen.fillRect(x(from), y(0) - height, x(from + bin) - x(from) - 1, height);
    });
}

/** Gives each point's place. @param {HTMLCanvasElement} canvas @param {Row} thread @returns {number[][]} */
function drawScatter(canvas, thread) {
    const longest = Math.max(thread.max_ns ?? 0, thread.open_ns ?? 0);
    const deadline = thread.deadline_ns && thread.deadline_ns < 4 * longest ? thread.deadline_ns : 0;
    const { pen, x, y, width } = drawAxes(
        canvas,
        JOBS_HEIGHT,
        timeAxis(data.from_ns, data.to_ns),
        timeAxis(0, Math.max(longest, deadline) * 1.1),
    );
    const [late, inTime] = [colour("late"), colour("thread")];
    if (deadline) {
        pen.fillStyle = late;
        pen.fillRect(CHART_LEFT, y(deadline), width, 1);
        pen.fillText("deadline", CHART_LEFT + 4, y(deadline) - 9);
    }
    return thread.points.map((/** @type {number[]} */ [release, response]) => {
        const isLate = deadline && response > deadline,
            size = isLate ? (thread.missed > 20 ? 5 : 9) : 3;
        pen.fillStyle = isLate ? late : inTime;
        pen.fillRect(x(release) - size / 2, y(response) - size / 2, size, size);
        return [x(release), y(response)];
    });
}

/** @returns {View} */
function jobsView() {
    /** @type {Row[]} */
    const threads = [...data.jobs.rows].sort((a, b) => (b.missed ?? 0) - (a.missed ?? 0));
    if (!threads.length)
        return {
            root: make("section", {}, missing(data.jobs.reason ?? "no thread has slept or waited, and then run again")),
            draw() {},
        };
    /** @type {number[][]} */
    let places = [];
    const thread = () => threads[which.selectedIndex];
    /** @param {MouseEvent} event @returns {number[] | undefined} */
    const pointAt = (event) => {
        const distances = places.map(([x, y]) => Math.hypot(x - event.offsetX, y - event.offsetY));
        return thread().points[distances.indexOf(Math.min(REACH_PIXELS, ...distances))];
    };
    /** @param {number[] | undefined} point */
    const open = (point) => point && showJob(thread().thread_id, point[0], point[1]);
    const scatter = makeCanvas("Response times over the run", (event) => {
        const point = pointAt(event);
        return point ? `Released at ${duration(point[0])}, took ${duration(point[1])}\nClick for the timeline` : "";
    });
    scatter.onclick = (event) => open(pointAt(event));
    const histogram = makeCanvas("Histogram of response times", () => "");
    const thinned = note("");
    const draw = () => {
        places = drawScatter(scatter, thread());
        drawHistogram(histogram, thread());
        thinned.textContent =
            places.length < thread().jobs
                ? `${count(places.length)} of ${count(thread().jobs)} jobs: of those close together, the longest.`
                : "";
    };
    const which = choice(
        "Thread",
        threads.map((row) => row.thread),
        draw,
    );
    const worst = () => open([...thread().points].sort((a, b) => b[1] - a[1])[0]);
    const root = make(
        "section",
        {},
        make("div", { className: "bar" }, which, make("button", { onclick: worst }, "Show the longest job")),
        make(
            "div",
            { className: "columns" },
            make("div", {}, make("h2", {}, "Response time over the run"), scatter, thinned),
            make("div", {}, make("h2", {}, "Jobs by response time"), histogram),
        ),
        make("h2", {}, "All threads"),
        tableOf(
            threads,
            "thread jobs deadline_ns missed p50_ns p99_ns max_ns latency_max_ns period_ns jitter_ns",
            (row) => {
                which.selectedIndex = threads.indexOf(row);
                draw();
            },
        ),
    );
    return { root, draw };
}
