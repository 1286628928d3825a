// The heading, and the choice of view.

/** @type {Record<string, [string, () => View]>} */
const VIEWS = {
    overview: ["Overview", overviewView],
    timeline: ["Timeline", timelineView],
    jobs: ["Response times", jobsView],
    flames: ["Flame graph", flamesView],
    graph: ["Call graph", graphView],
    heap: ["Heap", heapView],
    tables: ["Tables", tablesView],
};

/** Each is made when it is first shown. @type {Map<string, View>} */
const madeViews = new Map();
let shownView = "";

/** @param {string} wanted */
function showView(wanted) {
    shownView = Object.hasOwn(VIEWS, wanted) ? wanted : "overview";
    const view = madeViews.get(shownView) ?? VIEWS[shownView][1]();
    if (!madeViews.has(shownView)) byId("views").append(view.root);
    madeViews.set(shownView, view);
    for (const [name, { root }] of madeViews) root.hidden = name !== shownView;
    for (const tab of byId("tabs").querySelectorAll("a")) tab.ariaCurrent = String(tab.hash === `#${shownView}`);
    byId("tip").hidden = true;
    if (wanted === shownView) location.hash = shownView;
    view.draw();
}

function describeRun() {
    const isWindow = data.to_ns - data.from_ns < run.elapsed_ns;
    return [
        `${duration(run.elapsed_ns)} on ${run.cores} ${run.emulated ? "emulated " : ""}${run.cores > 1 ? "cores" : "core"}`,
        isWindow ? `shown from ${duration(data.from_ns)} to ${duration(data.to_ns)}` : "",
        data.is_agentless ? "each ns is an instruction" : run.mode,
        run.complete ? "complete" : "incomplete",
        run.shared_clock ? "times include the other cores' turns" : "",
    ]
        .filter(Boolean)
        .join(" · ");
}

async function start() {
    document.title = `${run.name} · rtscope`;
    byId("title").textContent = run.name;
    byId("about").textContent = describeRun();
    document.documentElement.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
    await loadItems();
    byId("tabs").append(...Object.entries(VIEWS).map(([name, [title]]) => make("a", { href: `#${name}` }, title)));
    byId("theme").onclick = () => {
        document.documentElement.classList.toggle("dark");
        showView(shownView);
    };
    addEventListener("resize", () => showView(shownView));
    addEventListener("hashchange", () => location.hash !== `#${shownView}` && showView(location.hash.slice(1)));
    showView(location.hash.slice(1));
}

start();
