// Reads the timeline's items, as items.c writes them, into lanes.

const [CALL, SLICE, STATE, HOLD, SPAN, VALUE, MESSAGE, WAKE, MIGRATION] = Array(9).keys();
const OWNER_NAMES = ["thread", "interrupt", "agent", "idle", "away", "unknown"];
const STATE_NAMES = ["", "runs", "ready", "sleeps", "waits"];

/**
 * Items that do not overlap, in order of time, as columns.
 * @typedef {{kind: number, starts: number[], ends: number[], texts: number[], levels: number[], extras: number[]}} Strip
 * @typedef {{title: string, detail: string, rank: number[], strips: Strip[], isOpen: boolean, core?: number, thread?: number}} Lane
 * @typedef {{time: number, from: Lane, to: Lane, isMigration: boolean}} Arrow
 */

/** @type {string[]} */
const texts = data.timeline.texts;
/** @type {Map<string, Lane>} */
const lanesByKey = new Map();
/** @type {Lane[]} */
let lanes = [];
/** @type {Arrow[]} */
const arrows = [];

/** @param {string} key @param {() => Omit<Lane, "strips" | "isOpen">} describe */
function laneFor(key, describe) {
    const lane = lanesByKey.get(key) ?? { ...describe(), strips: [], isOpen: true };
    lanesByKey.set(key, lane);
    return lane;
}

/** @param {number} core */
const coreLane = (core) =>
    laneFor(`core ${core}`, () => ({ title: `core ${core}`, detail: "", rank: [0, core], core }));

/** A thread's lane, or that of an interrupt on one core. @param {number} owner @param {number} core */
function ownLane(owner, core) {
    const { name, id, priority } = data.timeline.owners[owner];
    return id > 0
        ? laneFor(`thread ${id}`, () => ({ title: name, detail: `${priority}`, rank: [1, -priority], thread: id }))
        : laneFor(`interrupt ${id} ${core}`, () => ({ title: name, detail: `core ${core}`, rank: [2, core] }));
}

/** @param {number} kind @param {number} owner @param {number} core @param {number} text */
function laneOf(kind, owner, core, text) {
    const { name, id } = data.timeline.owners[owner];
    if (kind === SLICE) return coreLane(core);
    if (kind === HOLD) return laneFor(`mutex ${id}`, () => ({ title: name, detail: "mutex", rank: [3, id] }));
    if (kind === SPAN)
        return laneFor(`span ${owner} ${text}`, () => ({ title: texts[text], detail: name, rank: [4, text] }));
    if (kind === VALUE)
        return laneFor(`value ${text}`, () => ({ title: texts[text], detail: "value", rank: [5, text] }));
    if (kind === MESSAGE) return laneFor("messages", () => ({ title: "messages", detail: "", rank: [6, 0] }));
    return ownLane(owner, core);
}

/** @param {number} kind @returns {Strip} */
const emptyStrip = (kind) => ({ kind, starts: [], ends: [], texts: [], levels: [], extras: [] });

/** A lane's first strip is its own; its calls follow by depth. @param {Lane} lane @param {number} kind @param {number} place */
function stripOf(lane, kind, place) {
    while (lane.strips.length <= place)
        lane.strips.push(emptyStrip(lane.strips.length || kind !== CALL ? kind : STATE));
    return lane.strips[place];
}

/** @param {Uint8Array} bytes */
function readItems(bytes) {
    let at = 0;
    const next = () => {
        let value = 0;
        for (let scale = 1; ; scale *= 128) {
            const byte = bytes[at++];
            value += (byte & 127) * scale;
            if (byte < 128) return value;
        }
    };
    const nextSigned = () => {
        const value = next();
        return value % 2 ? -(value + 1) / 2 : value / 2;
    };
    /** @type {Map<number, Lane>} */
    const callers = new Map();
    for (let start = 0; at < bytes.length;) {
        const head = next(),
            owner = next(),
            text = next(),
            level = next();
        start += nextSigned();
        const end = start + next(),
            extra = nextSigned(),
            kind = head & 15,
            core = head >> 4;
        if (kind === MIGRATION) {
            arrows.push({ time: start, from: coreLane(level), to: coreLane(core), isMigration: true });
        } else if (kind === WAKE) {
            const from = data.timeline.owners[owner].id > 0 ? ownLane(owner, core) : coreLane(core);
            arrows.push({ time: start, from, to: ownLane(extra, core), isMigration: false });
        } else {
            let lane = kind === CALL ? callers.get(owner * 64 + core) : laneOf(kind, owner, core, text);
            if (!lane) callers.set(owner * 64 + core, (lane = ownLane(owner, core)));
            const strip = stripOf(lane, kind, kind === CALL ? level : 0);
            strip.starts.push(start);
            strip.ends.push(end);
            strip.texts.push(text);
            strip.levels.push(level);
            strip.extras.push(kind === STATE ? core : extra);
        }
    }
}

async function loadItems() {
    const binary = atob(data.timeline.items);
    const packed = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) packed[i] = binary.charCodeAt(i);
    const unpacked = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
    for (let core = 0; core < run.cores; core++) coreLane(core);
    readItems(new Uint8Array(await new Response(unpacked).arrayBuffer()));
    lanes = [...lanesByKey.values()].sort((a, b) => a.rank[0] - b.rank[0] || a.rank[1] - b.rank[1]);
    /** @type {Row[]} */
    const threads = data.threads.rows;
    const minor = new Set(threads.filter((row) => row.cpu_ns < threads[0].cpu_ns / 100).map((row) => row.id));
    for (const lane of lanes) {
        stripOf(lane, lane.core === undefined ? STATE : SLICE, 0);
        lane.isOpen = !minor.has(lane.thread);
    }
}

/** The first of `length` things that is past a point. @param {number} length @param {(index: number) => boolean} isPast @param {number} from */
function firstPast(length, isPast, from = 0) {
    for (let to = length; from < to;) {
        const middle = (from + to) >>> 1;
        if (isPast(middle)) to = middle;
        else from = middle + 1;
    }
    return from;
}

/** @param {Strip} strip @param {number} time @param {number} from */
const firstEndingAt = (strip, time, from = 0) =>
    firstPast(strip.ends.length, (index) => strip.ends[index] >= time, from);

/** @param {Strip} strip @param {number} index */
function itemName(strip, index) {
    const text = texts[strip.texts[index]];
    const level = strip.levels[index];
    if (strip.kind === SLICE) return level < 2 ? text : level === 5 ? "lost" : OWNER_NAMES[level];
    if (strip.kind === VALUE) return `${text} = ${count(strip.extras[index])}`;
    if (strip.kind === HOLD) return `held by ${text}`;
    if (strip.kind !== STATE) return text;
    return level === 1 ? `runs on core ${strip.extras[index]}` : text ? `waits for ${text}` : STATE_NAMES[level];
}

/** @param {Strip} strip @param {number} index */
function describeItem(strip, index) {
    const length = strip.ends[index] - strip.starts[index];
    const cpu = strip.kind === CALL ? `, with ${duration(Math.max(strip.extras[index], 0))} of CPU time` : "";
    return `${itemName(strip, index)}\nat ${duration(strip.starts[index], 1)}${length ? ` for ${duration(length)}` : ""}${cpu}`;
}
