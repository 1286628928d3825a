// The flame graph, with the root at the top.

const FLAME_ROW = 20;
const MOST_FLAME_ROWS = 400;

/** @typedef {{name: string, total: number, base: number, calls: number, parent?: Flame, children: Map<string, Flame>}} Flame */

/** @param {string} name @param {Flame} [parent] @returns {Flame} */
const newFlame = (name, parent) => ({ name, total: 0, base: 0, calls: 0, parent, children: new Map() });

/** Paths are matched by name, so that two builds compare. @param {Flame} root @param {Part} part @param {"total" | "base"} side */
function addFlames(root, part, side) {
    /** @type {Flame[]} */
    const flames = [];
    for (const row of part.rows) {
        const parent = flames[row[0]] ?? root,
            name = part.texts[row[1]];
        const flame = parent.children.get(name) ?? newFlame(name, parent);
        parent.children.set(name, flame);
        flame[side] += row[2];
        flame.calls += side === "total" ? row[3] : 0;
        root[side] += parent === root ? row[2] : 0;
        flames.push(flame);
    }
}

/** Orange has grown, and blue has shrunk. @param {Flame} flame */
function changeFill({ total, base }) {
    const change = (total - base) / Math.max(total, base);
    return `hsl(${change > 0 ? 26 : 202} ${Math.min(90, Math.abs(change) * 400)}% ${88 - Math.abs(change) * 26}%)`;
}

/** The weight of what matches, counted once where it nests. @param {Flame} top @param {(flame: Flame) => boolean} matches */
function matchedWeight(top, matches) {
    let weight = 0;
    for (let open = [top], flame; (flame = open.pop());) {
        if (matches(flame)) weight += flame.total;
        else open.push(...flame.children.values());
    }
    return weight;
}

/** @returns {View} */
function flamesView() {
    const all = newFlame("all");
    addFlames(all, data.flames, "total");
    addFlames(all, data.base, "base");
    if (!all.total)
        return {
            root: make("section", {}, missing(data.flames.reason ?? "the run has neither calls nor samples")),
            draw() {},
        };
    let chosen = all;
    /** @type {{flame: Flame, left: number, width: number, depth: number}[]} */
    let boxes = [];
    /** @param {number} value */
    const weight = (value) => (data.flames.is_of_samples ? `${count(value)} samples` : duration(value));
    /** @param {Flame} flame */
    const describe = (flame) =>
        `${flame.name}\n${weight(flame.total)}, ${((100 * flame.total) / all.total).toFixed(1)}% of all` +
        (flame.calls ? `, ${count(flame.calls)} calls` : "") +
        (compares.checked ? `\n${weight(flame.base)} in ${data.base.name}` : "");
    /** @param {MouseEvent} event */
    const flameAt = ({ offsetX, offsetY }) =>
        boxes.find(
            ({ left, width, depth }) =>
                depth === Math.floor(offsetY / FLAME_ROW) && offsetX >= left && offsetX < left + width,
        )?.flame;
    const canvas = makeCanvas("Flame graph; the arrow keys move through it", (event) => {
        const flame = flameAt(event);
        return flame ? describe(flame) : "";
    });
    /** @param {Flame | undefined} parent */
    const childrenOf = (parent) =>
        [...(parent?.children.values() ?? [])].filter(({ total }) => total).sort((a, b) => b.total - a.total);
    const layOut = () => {
        const path = [];
        for (let flame = /** @type {Flame | undefined} */ (chosen); flame; flame = flame.parent) path.unshift(flame);
        boxes = path.map((flame, depth) => ({ flame, left: 0, width: canvas.clientWidth, depth }));
        for (let i = boxes.length - 1; i < boxes.length && boxes[i].depth < path.length + MOST_FLAME_ROWS; i++) {
            let { left } = boxes[i];
            for (const flame of childrenOf(boxes[i].flame)) {
                const width = (flame.total / chosen.total) * canvas.clientWidth;
                if (width >= 1) boxes.push({ flame, left, width, depth: boxes[i].depth + 1 });
                left += width;
            }
        }
    };
    const status = make("span", { className: "quiet", role: "status" });
    const draw = () => {
        layOut();
        const wanted = search.value.toLowerCase();
        /** @param {Flame} flame */
        const matches = (flame) => flame !== all && flame.name.toLowerCase().includes(wanted);
        const pen = penOf(canvas, (boxes[boxes.length - 1].depth + 1) * FLAME_ROW);
        for (const { flame, left, width, depth } of boxes) {
            pen.globalAlpha = wanted && !matches(flame) ? 0.35 : 1;
            pen.fillStyle = compares.checked ? changeFill(flame) : pastelOf(flame.name);
            pen.fillRect(left, depth * FLAME_ROW, Math.max(width - 1, 1), FLAME_ROW - 1);
            pen.fillStyle = ON_PASTEL;
            drawLabel(pen, flame.name, left, (depth + 0.5) * FLAME_ROW, width);
        }
        status.textContent = wanted
            ? `Matches: ${weight(matchedWeight(chosen, matches))}`
            : describe(chosen).replaceAll("\n", " · ");
    };
    /** @param {Flame | undefined} flame */
    const choose = (flame) => {
        chosen = flame ?? chosen;
        draw();
    };
    canvas.tabIndex = 0;
    canvas.onclick = (event) => choose(flameAt(event));
    canvas.onkeydown = (event) => {
        const siblings = childrenOf(chosen.parent),
            place = siblings.indexOf(chosen);
        /** @type {Record<string, Flame | undefined>} */
        const moves = {
            ArrowUp: chosen.parent,
            ArrowDown: childrenOf(chosen)[0],
            ArrowLeft: siblings[place - 1],
            ArrowRight: siblings[place + 1],
            Escape: all,
        };
        if (event.key in moves) event.preventDefault();
        choose(moves[event.key]);
    };
    const threads = childrenOf(all);
    const which = choice("Thread", ["All threads", ...threads.map(({ name }) => name)], () =>
        choose(threads[which.selectedIndex - 1] ?? all),
    );
    const search = searchBox("Search the flames", draw);
    const compares = make("input", { type: "checkbox", checked: all.base > 0, onchange: draw });
    const notes = [
        "Width is CPU time in probed functions, or samples. Click to zoom in, and the top row to zoom out.",
        run.mode === "totals" && !data.flames.is_of_samples
            ? "Totals have no call paths, so each function stands below its thread with its self time."
            : "",
        data.flames.least > 1 ? `Paths below ${weight(data.flames.least)} are left out.` : "",
        all.base
            ? `Orange has grown since ${data.base.name}, which lasted ${duration(data.base.elapsed_ns)}, and blue has shrunk. What only that run had is not drawn.`
            : "",
        data.base.reason ? `To see a difference, ${data.base.reason}.` : "",
    ];
    const comparing = all.base ? [make("label", {}, compares, ` Compare with ${data.base.name}`)] : [];
    const root = make(
        "section",
        {},
        make("div", { className: "bar" }, which, search, ...comparing, status),
        canvas,
        ...notes.filter(Boolean).map(note),
    );
    return { root, draw };
}
