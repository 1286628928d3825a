// Draws the timeline's lanes for a stretch of time.

const GUTTER = 170;
const RULER = 24;
const STRIP = 17;
const LANE_GAP = 7;
const MOST_ARROWS = 150;
const STATE_FILLS = ["", "#72cdb2", "#f3c566", "", "#c5cdea"];
/** None of these can pass for another owner of a core. */
const THREAD_FILLS = ["#8ecdf0", "#72cdb2", "#b9b4ea", "#bfe08f"];
const SLICE_FILLS = ["", "irq", "agent", "", "away", "unknown"];

/** What is in sight. `matches` is by text, and `marked` a stretch that is picked out. */
const sight = {
    from: data.from_ns,
    to: data.to_ns,
    scroll: 0,
    /** @type {boolean[] | null} */
    matches: null,
    /** @type {number[] | null} */
    marked: null,
};

/** @param {Lane} lane */
const laneHeight = (lane) => (lane.isOpen ? lane.strips.length : 1) * STRIP + LANE_GAP;

/** Each lane's top on the canvas. */
function laneTops() {
    let top = RULER + LANE_GAP - sight.scroll;
    return new Map(lanes.map((lane) => [lane, (top += laneHeight(lane)) - laneHeight(lane)]));
}

/** @typedef {{pen: CanvasRenderingContext2D, x: (ns: number) => number, width: number, height: number, fills: string[]}} Sheet */

const textFills = texts.map(pastelOf);

/** Empty for an item that is not drawn. @param {Sheet} sheet @param {Strip} strip @param {number} index */
function fillOf(sheet, strip, index) {
    const level = strip.levels[index];
    if (strip.kind === STATE) return STATE_FILLS[level];
    if (strip.kind !== SLICE) return textFills[strip.texts[index]];
    return level > 0 ? sheet.fills[level] : THREAD_FILLS[strip.texts[index] % THREAD_FILLS.length];
}

/** Of the items within one pixel only the first is drawn. @param {Sheet} sheet @param {Strip} strip @param {number} top */
function drawStrip(sheet, strip, top) {
    const { pen, x, width } = sheet;
    const pixel = (sight.to - sight.from) / (width - GUTTER);
    for (let i = firstEndingAt(strip, sight.from); i < strip.starts.length && strip.starts[i] <= sight.to;) {
        const fill = fillOf(sheet, strip, i);
        if (!fill) {
            i++;
            continue;
        }
        const left = Math.max(Math.floor(x(strip.starts[i])), GUTTER);
        const length = Math.max(Math.min(Math.floor(x(strip.ends[i])), width) - left, strip.kind === MESSAGE ? 3 : 1);
        pen.globalAlpha = sight.matches && !sight.matches[strip.texts[i]] ? 0.2 : 1;
        if (!sight.matches && strip.ends[i] - strip.starts[i] < pixel / 4 && strip.kind !== MESSAGE)
            pen.globalAlpha = 0.5;
        pen.fillStyle = fill;
        pen.fillRect(left, top, length > 3 ? length - 1 : length, STRIP - 1);
        if (length > 28) {
            pen.fillStyle = strip.kind === SLICE && [2, 4].includes(strip.levels[i]) ? sheet.fills[0] : ON_PASTEL;
            drawLabel(pen, itemName(strip, i), left, top + STRIP / 2, length);
        }
        const drawnUntil = sight.from + (left + length - GUTTER) * pixel;
        i = strip.ends[i + 1] >= drawnUntil ? i + 1 : firstEndingAt(strip, drawnUntil, i + 1);
    }
    pen.globalAlpha = 1;
}

/** @param {Sheet} sheet @param {Strip} strip @param {number} top */
function drawValues({ pen, x }, strip, top) {
    const first = Math.max(firstEndingAt(strip, sight.from) - 1, 0);
    const values = strip.extras.slice(first, firstEndingAt(strip, sight.to) + 1);
    const least = values.reduce((a, b) => Math.min(a, b), Infinity);
    const range = values.reduce((a, b) => Math.max(a, b), -Infinity) - least || 1;
    pen.fillStyle = colour("thread");
    values.forEach((value, i) => {
        const left = Math.max(x(strip.starts[first + i]), GUTTER);
        const right = Math.min(x(strip.starts[first + i + 1] ?? data.to_ns), pen.canvas.width);
        const height = 1 + ((value - least) / range) * (STRIP - 2);
        pen.fillRect(left, top + STRIP - 1 - height, Math.max(right - left, 0.5), height);
    });
}

/** The stretches that the page has no items for. @returns {number[][]} */
function leftOut() {
    const edges = [data.from_ns, ...data.timeline.windows.flat(), data.to_ns];
    return edges.flatMap((edge, i) => (i % 2 === 0 && edges[i + 1] > edge ? [[edge, edges[i + 1]]] : []));
}

/** @param {Sheet} sheet @param {number[]} stretch */
function drawLeftOut({ pen, x, width, height }, [from, to]) {
    const left = Math.max(x(from), GUTTER),
        right = Math.min(x(to), width);
    if (right <= left) return;
    pen.fillStyle = colour("panel");
    pen.fillRect(left, RULER, right - left, height);
    pen.fillStyle = colour("quiet");
    if (right - left > 70) pen.fillText("left out", (left + right) / 2 - 20, height / 2);
}

/** @param {Sheet} sheet @param {number} core @param {number[]} stretch @param {number} top */
function drawLoadIn({ pen, x }, core, [from, to], top) {
    drawLoad(pen, core, (ns) => Math.max(x(Math.min(Math.max(ns, from), to)), GUTTER), top + STRIP, STRIP);
}

/** @param {Sheet} sheet @param {Map<Lane, number>} tops */
function drawArrows({ pen, x }, tops) {
    const first = firstPast(arrows.length, (i) => arrows[i].time >= sight.from);
    const end = firstPast(arrows.length, (i) => arrows[i].time > sight.to);
    pen.strokeStyle = colour("ink");
    pen.globalAlpha = 0.6;
    for (const arrow of end - first <= MOST_ARROWS ? arrows.slice(first, end) : []) {
        const at = Math.floor(x(arrow.time)) + 0.5;
        const from = (tops.get(arrow.from) ?? 0) + STRIP / 2,
            to = (tops.get(arrow.to) ?? 0) + STRIP / 2;
        const back = to > from ? -6 : 6;
        pen.setLineDash(arrow.isMigration ? [3, 2] : []);
        pen.stroke(new Path2D(`M${at} ${from}V${to}m-3 ${back}l3 ${-back}l3 ${back}`));
    }
    pen.globalAlpha = 1;
}

/** @param {Sheet} sheet */
function drawRuler({ pen, x, width }) {
    const { ticks, step } = ticksOf(sight.from, sight.to, (width - GUTTER) / 130);
    pen.fillStyle = colour("panel");
    pen.fillRect(0, 0, width, RULER);
    pen.fillStyle = colour("quiet");
    for (const tick of ticks) {
        pen.fillRect(x(tick), RULER - 8, 1, 8);
        pen.fillText(duration(tick, step), x(tick) + 4, RULER / 2);
    }
}

/** @param {Sheet} sheet @param {Lane} lane @param {number} top */
function drawTitle({ pen, width }, lane, top) {
    const fold = lane.strips.length > 1 ? (lane.isOpen ? "▾" : "▸") : "";
    pen.fillStyle = colour("line");
    pen.fillRect(0, top + laneHeight(lane) - LANE_GAP / 2 - 1, width, 1);
    pen.fillStyle = colour("ink");
    drawLabel(pen, lane.title, 14, top + STRIP / 2, GUTTER - 20 - 7 * Math.min(lane.detail.length, 8));
    pen.fillStyle = colour("quiet");
    pen.fillText(fold, 6, top + STRIP / 2);
    pen.textAlign = "right";
    pen.fillText(lane.detail.slice(0, 8), GUTTER - 6, top + STRIP / 2);
    pen.textAlign = "left";
}

/** @param {HTMLCanvasElement} canvas @param {number} height */
function drawLanes(canvas, height) {
    const width = canvas.clientWidth;
    const all = lanes.reduce((sum, lane) => sum + laneHeight(lane), RULER + LANE_GAP);
    sight.scroll = Math.max(0, Math.min(sight.scroll, all - height));
    /** @type {Sheet} */
    const sheet = {
        pen: penOf(canvas, height),
        x: (ns) => GUTTER + ((ns - sight.from) / (sight.to - sight.from)) * (width - GUTTER),
        width,
        height,
        fills: SLICE_FILLS.map((name, owner) => (owner ? name && colour(name) : colour("ink"))),
    };
    const { pen, x } = sheet;
    const tops = laneTops();
    // With many owners to a pixel, a core would look busy all the time.
    const isFarOut =
        !sight.matches && run.mode !== "totals" && x(sight.from + data.load.rows[0]?.elapsed_ns) - GUTTER < 8;
    for (const stretch of leftOut()) drawLeftOut(sheet, stretch);
    for (const [lane, top] of tops) {
        if (top > height || top + laneHeight(lane) < RULER) continue;
        drawTitle(sheet, lane, top);
        if (lane.core !== undefined) {
            for (const stretch of isFarOut ? [[data.from_ns, data.to_ns]] : leftOut())
                drawLoadIn(sheet, lane.core, stretch, top);
            if (isFarOut) continue;
        }
        lane.strips.slice(0, lane.isOpen ? undefined : 1).forEach((strip, place) => {
            const stripTop = top + place * STRIP;
            if (stripTop > 0 && stripTop < height)
                (strip.kind === VALUE ? drawValues : drawStrip)(sheet, strip, stripTop);
        });
    }
    drawArrows(sheet, tops);
    drawRuler(sheet);
    pen.fillStyle = colour("quiet");
    if (all > height)
        pen.fillRect(0, RULER + (sight.scroll / all) * (height - RULER), 3, (height / all) * (height - RULER));
    if (!sight.marked) return;
    const [left, right] = sight.marked.map((ns) => Math.min(Math.max(x(ns), GUTTER), width));
    pen.fillStyle = colour("link");
    pen.fillRect(left, RULER - 4, right - left, 4);
    pen.globalAlpha = 0.1;
    pen.fillRect(left, RULER, right - left, height);
}
