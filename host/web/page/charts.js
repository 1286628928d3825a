// Axes for the charts, and the chart of the heap.

const CHART_LEFT = 72;
const CHART_RIGHT = 36;
const CHART_BOTTOM = 24;

/** @typedef {{from: number, to: number, text: (value: number, step: number) => string}} Axis */

/** @param {number} from @param {number} to @returns {Axis} */
const timeAxis = (from, to) => ({ from, to: Math.max(to, from + 1), text: duration });

/** @param {HTMLCanvasElement} canvas @param {number} height @param {Axis} across @param {Axis} [up] */
function drawAxes(canvas, height, across, up) {
    const pen = penOf(canvas, height);
    const width = canvas.clientWidth - CHART_LEFT - CHART_RIGHT;
    const bottom = height - CHART_BOTTOM;
    /** @param {number} value */
    const x = (value) => CHART_LEFT + ((value - across.from) / (across.to - across.from)) * width;
    /** @param {number} value */
    const y = (value) => (up ? bottom - ((value - up.from) / (up.to - up.from)) * (bottom - 10) : bottom);
    /** @param {string} text @param {number} atX @param {number} atY @param {CanvasTextAlign} align */
    const write = (text, atX, atY, align) => {
        pen.fillStyle = colour("quiet");
        pen.textAlign = align;
        pen.fillText(text, atX, atY);
        pen.fillStyle = colour("line");
    };
    const columns = ticksOf(across.from, across.to, width / 110);
    for (const tick of columns.ticks) {
        write(across.text(tick, columns.step), x(tick), bottom + 14, "center");
        pen.fillRect(x(tick), bottom, 1, 4);
    }
    const rows = up ? ticksOf(up.from, up.to, 5) : { ticks: [], step: 0 };
    for (const tick of rows.ticks) {
        write(up?.text(tick, rows.step) ?? "", CHART_LEFT - 8, y(tick), "right");
        pen.fillRect(CHART_LEFT, y(tick), width, 1);
    }
    pen.textAlign = "left";
    return { pen, x, y, width };
}

/** The time of the run under the pointer. @param {MouseEvent} event */
function chartTime(event) {
    const width = /** @type {HTMLElement} */ (event.target).clientWidth - CHART_LEFT - CHART_RIGHT;
    return data.from_ns + ((event.offsetX - CHART_LEFT) / width) * (data.to_ns - data.from_ns);
}

/** @returns {View} */
function heapView() {
    /** @type {Part} */
    const heap = data.heap;
    if (!heap.rows.length)
        return { root: make("section", {}, missing(heap.reason ?? "the heap's events are gone")), draw() {} };
    const canvas = makeCanvas("Live bytes of the heap over time", (event) => {
        const row = heap.rows.filter((each) => each.start_ns <= chartTime(event)).pop();
        return row
            ? `From ${duration(row.start_ns)}\n${cellText("", row.live_bytes)} bytes live, at most ${cellText("", row.peak_bytes)}`
            : "";
    });
    const draw = () => {
        const up = {
            from: 0,
            to: Math.max(heap.heap.peak_bytes * 1.05, 5),
            text: (/** @type {number} */ bytes) => count(bytes),
        };
        const { pen, x, y } = drawAxes(canvas, 260, timeAxis(data.from_ns, data.to_ns), up);
        heap.rows.forEach((row, index) => {
            const left = Math.round(x(row.start_ns));
            const right = Math.round(x(heap.rows[index + 1]?.start_ns ?? data.to_ns));
            for (const [bytes, fill] of [
                [row.peak_bytes, "irq"],
                [row.live_bytes, "thread"],
            ]) {
                pen.fillStyle = colour(fill);
                pen.fillRect(left, y(bytes ?? 0), right - left, bytes === null ? 0 : 2);
                pen.globalAlpha = 0.15;
                if (fill === "thread") pen.fillRect(left, y(bytes ?? 0), right - left, y(0) - y(bytes ?? 0));
                pen.globalAlpha = 1;
            }
        });
    };
    const root = make(
        "section",
        {},
        make("h2", {}, "Bytes on the heap"),
        note(
            `${count(heap.heap.live_bytes)} are live at the end. The peak was ${count(heap.heap.peak_bytes)}, at ${duration(heap.heap.peak_ns)}.`,
        ),
        note(heap.lost_calls ? "Calls to the heap were lost, so these figures are too low." : ""),
        canvas,
        make(
            "div",
            { className: "bar" },
            ...legend([
                ["live", "var(--thread)"],
                ["peak in between", "var(--irq)"],
            ]),
        ),
        make("h2", {}, "Who holds them"),
        tableOfPart(data.heap_sites, "site live_bytes peak_bytes allocated_bytes allocs frees failed double_frees"),
    );
    return { root, draw };
}
