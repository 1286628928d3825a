// The first view: findings, load, and what is hottest.

const BUSY_OWNERS = ["thread", "irq", "agent", "away", "unknown"];
const LOAD_ROW = 46;
const HOTTEST = 10;
/** In tenths, of the busiest interval. @type {number} */
const PEAK_LOAD = data.load.rows.reduce(
    (/** @type {number} */ peak, /** @type {Row} */ row) =>
        Math.max(peak, Math.ceil(10 - (10 * row.idle_ns) / row.elapsed_ns) / 10),
    0.1,
);

/**
 * One core's load as stacked bars, which are `height` at the peak.
 * @param {CanvasRenderingContext2D} pen @param {number} core @param {(ns: number) => number} x
 * @param {number} bottom @param {number} height
 */
function drawLoad(pen, core, x, bottom, height) {
    const fills = BUSY_OWNERS.map(colour);
    const columns = BUSY_OWNERS.map((owner) => `${owner}_ns`);
    for (const row of data.load.rows) {
        if (row.core !== core) continue;
        const left = Math.round(Math.max(x(row.start_ns), -1));
        const right = Math.round(Math.min(x(row.start_ns + row.elapsed_ns), pen.canvas.width));
        let top = bottom;
        for (let i = 0; i < fills.length && right > left; i++) {
            const part = (row[columns[i]] / row.elapsed_ns / PEAK_LOAD) * height;
            if (!part) continue;
            pen.fillStyle = fills[i];
            pen.fillRect(left, (top -= part), right - left, part);
        }
    }
}

/** @param {Row} finding */
function findingCard(finding) {
    const explanation = data.explanations[finding.explanation];
    const interval = data.load.rows[0]?.elapsed_ns ?? 1e6;
    const follow = () => {
        if (explanation) showJob(explanation.job.thread_id, explanation.job.release_ns, explanation.job.response_ns);
        else if (finding.time_ns >= 0) showStretch(finding.time_ns - interval, finding.time_ns + 2 * interval);
        else showStretch(data.from_ns, data.to_ns);
    };
    const story = finding.kind === "miss" && explanation ? [note(explanation.job.summary)] : [];
    return make("div", { className: "card finding" }, link(finding.text, follow), ...story);
}

/** @returns {View} */
function overviewView() {
    /** @param {MouseEvent} event @returns {Row | undefined} */
    const rowAt = (event) => {
        const time = chartTime(event);
        const core = Math.floor(event.offsetY / LOAD_ROW);
        return data.load.rows.find(
            (/** @type {Row} */ row) =>
                row.core === core && time >= row.start_ns && time < row.start_ns + row.elapsed_ns,
        );
    };
    const canvas = makeCanvas("Load of each core over time", (event) => {
        const row = rowAt(event);
        return row
            ? `Core ${row.core} from ${duration(row.start_ns)}: ${cellText("percent", row.load_percent)} busy\nClick for the timeline`
            : "";
    });
    canvas.onclick = (event) => {
        const row = rowAt(event);
        if (row) showStretch(row.start_ns - row.elapsed_ns, row.start_ns + 2 * row.elapsed_ns);
    };
    const draw = () => {
        const { pen, x, width } = drawAxes(
            canvas,
            run.cores * LOAD_ROW + CHART_BOTTOM,
            timeAxis(data.from_ns, data.to_ns),
        );
        for (const { core, load_percent } of data.cores.rows) {
            pen.fillStyle = colour("panel");
            pen.fillRect(CHART_LEFT, core * LOAD_ROW + 4, width, LOAD_ROW - 4);
            drawLoad(pen, core, x, (core + 1) * LOAD_ROW, LOAD_ROW - 4);
            pen.fillStyle = colour("ink");
            pen.fillText(`core ${core}`, 0, core * LOAD_ROW + 18);
            pen.fillStyle = colour("quiet");
            pen.fillText(cellText("percent", load_percent), 0, core * LOAD_ROW + 34);
        }
    };
    const keys = legend(BUSY_OWNERS.map((owner) => [owner === "irq" ? "interrupts" : owner, `var(--${owner})`]));
    const [hot, hotColumns] = data.flames.is_of_samples
        ? [data.samples, "name samples percent total_percent"]
        : [data.functions, "name self_ns total_ns calls max_ns"];
    const root = make(
        "section",
        {},
        make("h2", {}, "Findings"),
        ...(data.findings.length
            ? data.findings.map(findingCard)
            : [note("No missed deadline, priority inversion, nearly full stack or lost event.")]),
        make("h2", {}, "Load"),
        ...(data.load.reason
            ? [missing(data.load.reason)]
            : [
                  canvas,
                  make("div", { className: "bar" }, ...keys, note(`A full row is ${Math.round(100 * PEAK_LOAD)}%.`)),
              ]),
        make(
            "div",
            { className: "columns" },
            make(
                "div",
                {},
                make("h2", {}, "Hottest threads"),
                tableOfPart(
                    data.threads,
                    "name cpu_ns cpu_percent switches priority",
                    data.threads.rows.slice(0, HOTTEST),
                    (row) => showThread(row.id),
                ),
            ),
            make(
                "div",
                {},
                make("h2", {}, "Hottest functions"),
                tableOfPart(hot, hotColumns, hot.rows.slice(0, HOTTEST), (row) => showFunction(row.name)),
            ),
        ),
    );
    return { root, draw };
}
