// Sortable tables of the reports' rows.

const SHOWN_ROWS = 200;

/** @param {string} column @param {any} value */
function cellText(column, value) {
    if (typeof value !== "number") return String(value ?? "–");
    if (/(^|_)ns$/.test(column)) return duration(value);
    if (column.endsWith("percent")) return `${value.toFixed(1)}%`;
    if (column.endsWith("address")) return `0x${value.toString(16)}`;
    return column === "line" ? String(value) : count(value);
}

/** Numbers fall and text rises, with what is missing last. @param {any} a @param {any} b @param {number} sign */
function compareCells(a, b, sign) {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "number" ? b - a : String(a).localeCompare(b));
}

/**
 * @param {Row[]} rows
 * @param {string} names The columns, with spaces between. Those with no value are left out.
 * @param {(row: Row) => void} [open] Makes the first column a link.
 */
function tableOf(rows, names, open) {
    const columns = names.split(" ").filter((column) => rows.some((row) => (row[column] ?? null) !== null));
    const kinds = columns.map((column) => (rows.some((row) => typeof row[column] === "number") ? "number" : ""));
    const body = make("tbody");
    /** @param {Row} row @param {number} index */
    const cellOf = (row, index) => {
        const text = cellText(columns[index], row[columns[index]]);
        return make(
            "td",
            { className: kinds[index], title: text },
            open && index === 0 ? link(text, () => open(row)) : text,
        );
    };
    /** @param {Row[]} sorted */
    const fill = (sorted) =>
        body.replaceChildren(
            ...sorted.slice(0, SHOWN_ROWS).map((row) => make("tr", {}, ...columns.map((_, i) => cellOf(row, i)))),
        );
    /** @type {HTMLElement[]} */
    const headings = columns.map((column, index) => {
        const sort = () => {
            const [first, second] = kinds[index] ? ["descending", "ascending"] : ["ascending", "descending"];
            const isReversed = headings[index].ariaSort === first;
            headings.forEach((heading) => (heading.ariaSort = null));
            headings[index].ariaSort = isReversed ? second : first;
            fill([...rows].sort((a, b) => compareCells(a[column], b[column], isReversed ? -1 : 1)));
        };
        const text = column.replace(/_ns$/, "").replace(/^ns$/, "time").replace("percent", "%").replaceAll("_", " ");
        return make("th", { className: kinds[index] }, link(text, sort));
    });
    fill(rows);
    const more =
        rows.length > SHOWN_ROWS
            ? [note(`The first ${SHOWN_ROWS} of ${count(rows.length)} rows; sort or filter for others.`)]
            : [];
    return make(
        "div",
        { className: "wide" },
        make("table", {}, make("thead", {}, make("tr", {}, ...headings)), body),
        ...more,
    );
}

/** @param {Part} part @param {string} names @param {Row[]} rows @param {(row: Row) => void} [open] */
function tableOfPart(part, names, rows = part.rows, open) {
    return rows.length ? tableOf(rows, names, open) : missing(part.reason ?? "there are no such rows");
}

/** @returns {View} */
function tablesView() {
    const tables = [
        ["Functions", "functions", "name calls self_ns total_ns wall_ns min_ns p50_ns p99_ns max_ns line file"],
        ["Threads", "threads", "name id priority cpu_ns cpu_percent switches migrations stack_used stack_size"],
        ["Cores", "cores", "core load_percent thread_ns irq_ns agent_ns away_ns idle_ns unknown_ns"],
        ["Locks", "locks", "name kind takes waits wait_ns max_wait_ns hold_ns max_hold_ns inversions longest_waiter"],
        ["Interrupts", "irqs", "name number count total_ns p50_ns max_ns nested mean_latency_ns max_latency_ns"],
        ["Marks", "marks", "name kind count total_ns max_ns least mean most"],
        ["Samples", "samples", "name samples percent low_percent high_percent total_percent library"],
    ];
    const shown = make("div");
    const draw = () => {
        const [, name, columns] = tables[which.selectedIndex];
        /** @type {Part} */
        const part = data[name];
        const wanted = filter.value.toLowerCase();
        const rows = part.rows.filter((row) => String(row[columns.split(" ")[0]]).toLowerCase().includes(wanted));
        shown.replaceChildren(tableOfPart(part, columns, rows));
        if (part.is_shortened)
            shown.append(note(`The page has only the first ${count(part.rows.length)}; the command line has all.`));
    };
    const which = choice(
        "Table",
        tables.map(([title]) => title),
        draw,
    );
    const filter = searchBox("Filter by name", draw);
    return { root: make("section", {}, make("div", { className: "bar" }, which, filter), shown), draw };
}
