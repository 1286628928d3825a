// The call graph, one function at a time: its callers to the left, and its callees to the right.

const MOST_NEIGHBOURS = 40;

/** @type {Row | undefined} */
let graphCentre = data.functions.rows[0];

/** @param {string} name */
function showFunction(name) {
    graphCentre = data.functions.rows.find((/** @type {Row} */ row) => row.name === name) ?? graphCentre;
    showView(data.flames.is_of_samples ? "flames" : "graph");
}

/** @param {HTMLCanvasElement} canvas @param {HTMLElement} centre @param {[HTMLElement, Row][]} neighbours */
function drawEdges(canvas, centre, neighbours) {
    const pen = penOf(canvas, canvas.parentElement?.clientHeight ?? 0);
    const heaviest = Math.max(1, ...neighbours.map(([, edge]) => edge.total_ns ?? 0));
    pen.strokeStyle = colour("agent");
    for (const [node, edge] of neighbours) {
        const [from, to] = node.offsetLeft < centre.offsetLeft ? [node, centre] : [centre, node];
        const [x0, y0] = [from.offsetLeft + from.offsetWidth, from.offsetTop + from.offsetHeight / 2];
        const [x1, y1] = [to.offsetLeft, to.offsetTop + to.offsetHeight / 2];
        pen.lineWidth = 1 + (6 * (edge.total_ns ?? 0)) / heaviest;
        pen.setLineDash(edge.total_ns === undefined ? [4, 4] : []);
        pen.stroke(new Path2D(`M${x0} ${y0}C${(x0 + x1) / 2} ${y0} ${(x0 + x1) / 2} ${y1} ${x1} ${y1}`));
    }
}

/** @returns {View} */
function graphView() {
    if (!graphCentre)
        return {
            root: make("section", {}, missing("the run has no calls; its samples are in the flame graph")),
            draw() {},
        };
    /** @type {Row[]} */
    const functions = data.functions.rows;
    const graph = make("div", { className: "graph" });
    /** @param {Row} edge @param {string} side */
    const nodeOf = (edge, side) => {
        const address = edge[`${side}_address`],
            hasRun = edge.total_ns !== undefined;
        const name = edge[side] ?? (side === "caller" ? "(a thread or interrupt)" : "(indirect)");
        const onclick = () => {
            graphCentre = functions.find((row) => row.address === address) ?? { name, address };
            draw().focus();
        };
        return make(
            "button",
            { className: hasRun ? "node" : "node unrun", disabled: address === null, onclick },
            name,
            note(hasRun ? `${count(edge.calls)} calls, ${duration(edge.total_ns)}` : "never ran"),
        );
    };
    const draw = () => {
        const { name, address, calls, self_ns, total_ns } = graphCentre ?? {};
        /** @type {Row[]} */
        const edges = [...data.edges.rows, ...(showsUnrun.checked ? data.unrun.rows : [])];
        /** @type {[HTMLElement, Row][]} */
        const neighbours = [];
        /** @param {string} side @param {string} other */
        const column = (side, other) => {
            const touching = edges.filter((edge) => edge[`${other}_address`] === address);
            const shown = touching
                .slice(0, MOST_NEIGHBOURS)
                .map((edge) => /** @type {[HTMLElement, Row]} */ ([nodeOf(edge, side), edge]));
            neighbours.push(...shown);
            const rest =
                touching.length > shown.length
                    ? `and ${touching.length - shown.length} more`
                    : touching.length
                      ? ""
                      : `No ${side}s`;
            return make("div", {}, ...shown.map(([node]) => node), note(rest));
        };
        const figures =
            calls === undefined ? "" : `${count(calls)} calls; self ${duration(self_ns)}, total ${duration(total_ns)}`;
        const centre = make("div", { className: "card node chosen", tabIndex: -1 }, make("b", {}, name), note(figures));
        const canvas = make("canvas");
        graph.replaceChildren(canvas, column("caller", "callee"), make("div", {}, centre), column("callee", "caller"));
        drawEdges(canvas, centre, neighbours);
        which.selectedIndex = functions.findIndex((row) => row.address === address);
        return centre;
    };
    const which = choice(
        "Function",
        functions.map((row) => row.name.slice(0, 80)),
        () => {
            graphCentre = functions[which.selectedIndex];
            draw();
        },
    );
    const showsUnrun = make("input", { type: "checkbox", onchange: draw });
    const unrun = data.unrun.reason
        ? note(`For more, ${data.unrun.reason}.`)
        : make("label", {}, showsUnrun, " Edges that never ran");
    const shortened = data.edges.is_shortened
        ? [note(`The page has the ${count(data.edges.rows.length)} edges with the most time.`)]
        : [];
    return { root: make("section", {}, make("div", { className: "bar" }, which, unrun), ...shortened, graph), draw };
}
