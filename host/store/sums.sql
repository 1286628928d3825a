-- The sums, and the views over them. A report over a window of time makes all of these again as
-- temporary objects, which hide the stored ones, so the same queries serve both.

CREATE TABLE core_sums (
    run_id INTEGER NOT NULL,
    core INTEGER NOT NULL,
    start_ns INTEGER NOT NULL,
    thread_ns INTEGER NOT NULL,
    irq_ns INTEGER NOT NULL,
    agent_ns INTEGER NOT NULL,
    idle_ns INTEGER NOT NULL,
    away_ns INTEGER NOT NULL,
    unknown_ns INTEGER NOT NULL,
    PRIMARY KEY (run_id, start_ns, core)
) WITHOUT ROWID;

CREATE TABLE context_sums (
    run_id INTEGER NOT NULL,
    context INTEGER NOT NULL,
    core INTEGER NOT NULL,
    cpu_ns INTEGER NOT NULL,
    switches INTEGER NOT NULL,
    migrations INTEGER NOT NULL,
    agent_ns INTEGER NOT NULL,
    PRIMARY KEY (run_id, context, core)
) WITHOUT ROWID;

CREATE INDEX threads_in_debt ON context_sums (run_id, core) WHERE cpu_ns < 0;

CREATE TABLE function_sums (
    run_id INTEGER NOT NULL,
    context INTEGER NOT NULL,
    core INTEGER NOT NULL,
    function INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    self_ns INTEGER,
    total_ns INTEGER,
    wall_ns INTEGER,
    min_ns INTEGER,
    max_ns INTEGER,
    histogram BLOB,
    calls_made INTEGER NOT NULL,
    PRIMARY KEY (run_id, function, context, core)
);

CREATE TABLE function_totals (
    run_id INTEGER NOT NULL,
    function INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    self_ns INTEGER,
    total_ns INTEGER,
    wall_ns INTEGER,
    min_ns INTEGER,
    p50_ns INTEGER,
    p99_ns INTEGER,
    max_ns INTEGER,
    histogram BLOB,
    calls_made INTEGER NOT NULL,
    PRIMARY KEY (run_id, function)
);

CREATE TABLE edge_sums (
    run_id INTEGER NOT NULL,
    caller INTEGER NOT NULL,
    callee INTEGER NOT NULL,
    context INTEGER NOT NULL,
    core INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    total_ns INTEGER,
    PRIMARY KEY (run_id, caller, callee, context, core)
) WITHOUT ROWID;

CREATE TABLE measures (
    run_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    subject INTEGER NOT NULL,
    count INTEGER NOT NULL,
    total_ns INTEGER NOT NULL,
    min_ns INTEGER,
    p50_ns INTEGER,
    p99_ns INTEGER,
    max_ns INTEGER,
    histogram BLOB,
    longest_start_ns INTEGER,
    longest_context INTEGER,
    longest_site INTEGER,
    PRIMARY KEY (run_id, kind, subject)
);

CREATE TABLE paths (
    run_id INTEGER NOT NULL,
    context INTEGER NOT NULL,
    tree BLOB NOT NULL,
    PRIMARY KEY (run_id, context)
);

CREATE TABLE counter_sums (
    run_id INTEGER NOT NULL,
    function INTEGER NOT NULL,
    context INTEGER NOT NULL,
    core INTEGER NOT NULL,
    counter INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (run_id, function, context, core, counter)
) WITHOUT ROWID;

CREATE TABLE sample_sums (
    run_id INTEGER NOT NULL,
    routine INTEGER NOT NULL,
    address INTEGER NOT NULL,
    context INTEGER NOT NULL,
    core INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    PRIMARY KEY (run_id, routine, address, context, core)
) WITHOUT ROWID;

CREATE TABLE sample_edges (
    run_id INTEGER NOT NULL,
    caller INTEGER NOT NULL,
    routine INTEGER NOT NULL,
    context INTEGER NOT NULL,
    core INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    PRIMARY KEY (run_id, caller, routine, context, core)
) WITHOUT ROWID;

CREATE VIEW samples AS
SELECT r.name AS run, f.name, sum(samples) AS samples,
       100.0 * sum(samples) / sum(sum(samples)) OVER (PARTITION BY r.id) AS percent, library, file, line
FROM runs r
JOIN sample_sums s ON s.run_id = r.id
JOIN routines f USING (run_id, routine)
GROUP BY r.id, routine;

CREATE VIEW functions AS
SELECT r.name AS run, s.name, s.symbol, s.file, s.line, s.address, t.calls,
       max(t.self_ns, 0) AS self_ns, max(t.total_ns, 0) AS total_ns, t.wall_ns,
       t.min_ns, t.p50_ns, t.p99_ns, t.max_ns,
       CAST(round((t.calls + t.calls_made) * r.stamp_uncertainty) AS INT) AS uncertainty_ns,
       iif(r.agentless, t.self_ns, NULL) AS self_instructions
FROM runs r
JOIN function_totals t ON t.run_id = r.id
JOIN symbols s USING (run_id, function);

CREATE VIEW core_load AS
SELECT r.name AS run, core, start_ns,
       iif(agentless, NULL, thread_ns + irq_ns + agent_ns + idle_ns + away_ns + unknown_ns) AS elapsed_ns,
       thread_ns, irq_ns, agent_ns, iif(agentless, NULL, idle_ns) AS idle_ns,
       iif(agentless, NULL, away_ns) AS away_ns, unknown_ns,
       iif(agentless, NULL, 100.0) * (thread_ns + irq_ns + agent_ns + away_ns)
           / (thread_ns + irq_ns + agent_ns + away_ns + idle_ns) AS load_percent
FROM runs r
JOIN (
    -- Over a very short time, taking off the probes' mean cost can leave less than nothing.
    SELECT run_id, core, start_ns, shown_ns AS thread_ns, max(irq_ns, 0) AS irq_ns,
           agent_ns + thread_ns - shown_ns + min(irq_ns, 0) + min(idle_ns, 0) AS agent_ns,
           max(idle_ns, 0) AS idle_ns, away_ns, unknown_ns
    FROM (
        SELECT *, max(0, thread_ns - (
            SELECT coalesce(sum(cpu_ns), 0) FROM context_sums s INDEXED BY threads_in_debt
            WHERE s.run_id = k.run_id AND s.core = k.core AND context > 0 AND cpu_ns < 0)) AS shown_ns
        FROM core_sums k
    )
) ON run_id = r.id;

-- On Linux the agent runs inside the threads, and the kernel counts its time as theirs.
CREATE VIEW thread_cores AS
SELECT r.name AS run, c.name, c.context AS id, nullif(s.core, -1) AS core, c.priority,
       max(coalesce(s.cpu_ns + linux * s.agent_ns, 0), 0) AS cpu_ns,
       iif(linux, coalesce(s.agent_ns + min(s.cpu_ns, 0), 0), NULL) AS agent_ns,
       iif(agentless, NULL, 1) * coalesce(100.0 * max(s.cpu_ns + linux * s.agent_ns, 0) / (
           SELECT avg(thread_ns + irq_ns + agent_ns + idle_ns) FROM core_sums k
           WHERE k.run_id = r.id AND s.core IN (k.core, -1)), 0.0)
           AS cpu_percent,
       iif(estimated_switches, NULL, coalesce(s.switches, 0)) AS switches,
       iif(estimated_switches, NULL, coalesce(s.migrations, 0)) AS migrations,
       m.used AS stack_used, c.stack_size, m.static AS stack_static, m.static_is_lower_bound
FROM runs r
JOIN contexts c ON c.run_id = r.id AND c.context > 0
LEFT JOIN context_sums s ON s.run_id = r.id AND s.context = c.context
LEFT JOIN stack_marks m ON (m.run_id, m.context, m.core) = (r.id, c.context, 0);

CREATE VIEW threads AS
SELECT run, name, id, priority, sum(cpu_ns) AS cpu_ns, sum(agent_ns) AS agent_ns,
       min(sum(cpu_percent), 100.0) AS cpu_percent,
       sum(switches) AS switches, sum(migrations) AS migrations, stack_used, stack_size,
       stack_static, static_is_lower_bound
FROM thread_cores
GROUP BY run, id;

CREATE VIEW edges AS
SELECT r.name AS run, a.name AS caller, b.name AS callee, sum(e.calls) AS calls,
       max(sum(e.total_ns), 0) AS total_ns, a.address AS caller_address, b.address AS callee_address
FROM runs r
JOIN edge_sums e ON e.run_id = r.id
LEFT JOIN symbols a ON a.run_id = r.id AND a.function = e.caller
JOIN symbols b ON b.run_id = r.id AND b.function = e.callee
GROUP BY r.name, e.caller, e.callee;

-- Of totals, the counts are the target's own, and figures from the events stand only if none was lost.
CREATE VIEW jobs AS
SELECT r.name AS run, c.name AS thread, c.context AS thread_id,
       coalesce(t.count, j.count, 0) AS jobs, c.deadline_ns,
       iif(c.deadline_ns IS NULL, NULL, iif(t.count IS NULL, coalesce(m.count, 0),
           n.count + (coalesce(o.max_ns, 0) > c.deadline_ns))) AS missed,
       iif(is_whole, j.p50_ns, NULL) AS p50_ns, iif(is_whole, j.p99_ns, NULL) AS p99_ns,
       iif(is_whole, j.max_ns, max(t.max_ns, coalesce(j.max_ns, 0))) AS max_ns,
       iif(is_whole, l.p50_ns, NULL) AS latency_p50_ns, iif(is_whole, l.max_ns, NULL) AS latency_max_ns,
       iif(is_whole, p.total_ns / p.count, NULL) AS period_ns,
       iif(is_whole, p.max_ns - p.min_ns, NULL) AS jitter_ns,
       o.max_ns AS open_ns
FROM (SELECT *, mode != 'totals' OR lost_scheduling = 0 AS is_whole FROM runs) r
JOIN contexts c ON c.run_id = r.id AND c.context > 0
LEFT JOIN measures j ON (j.run_id, j.kind, j.subject) = (r.id, 'response', c.context)
LEFT JOIN measures l ON (l.run_id, l.kind, l.subject) = (r.id, 'latency', c.context)
LEFT JOIN measures p ON (p.run_id, p.kind, p.subject) = (r.id, 'period', c.context)
LEFT JOIN measures m ON (m.run_id, m.kind, m.subject) = (r.id, 'lateness', c.context)
LEFT JOIN measures o ON (o.run_id, o.kind, o.subject) = (r.id, 'open job', c.context)
LEFT JOIN measures t ON (t.run_id, t.kind, t.subject) = (r.id, 'counted job', c.context) AND NOT is_whole
LEFT JOIN measures n ON (n.run_id, n.kind, n.subject) = (r.id, 'counted miss', c.context)
WHERE coalesce(t.count, j.count, o.count) > 0;

CREATE VIEW locks AS
SELECT r.name AS run, coalesce(b.name, 'object ' || k.subject) AS name, b.kind, k.subject AS id,
       coalesce(t.count, 0) AS takes, coalesce(w.count, 0) AS waits, coalesce(w.total_ns, 0) AS wait_ns,
       coalesce(w.max_ns, 0) AS max_wait_ns, h.total_ns AS hold_ns, h.max_ns AS max_hold_ns,
       coalesce(i.count, 0) AS inversions,
       (SELECT name FROM contexts WHERE run_id = r.id AND context = w.longest_context) AS longest_waiter,
       (SELECT name FROM sites WHERE run_id = r.id AND site = w.longest_site) AS wait_site,
       (SELECT name FROM contexts WHERE run_id = r.id AND context = h.longest_context) AS longest_holder,
       (SELECT name FROM sites WHERE run_id = r.id AND site = h.longest_site) AS hold_site,
       (SELECT name FROM contexts WHERE run_id = r.id AND context = i.longest_context) AS inverted_by
FROM runs r
JOIN measures k ON k.run_id = r.id AND k.kind IN ('take', 'wait')
LEFT JOIN objects b ON (b.run_id, b.object) = (r.id, k.subject)
LEFT JOIN measures t ON (t.run_id, t.kind, t.subject) = (r.id, 'take', k.subject)
LEFT JOIN measures w ON (w.run_id, w.kind, w.subject) = (r.id, 'wait', k.subject)
LEFT JOIN measures h ON (h.run_id, h.kind, h.subject) = (r.id, 'hold', k.subject)
LEFT JOIN measures i ON (i.run_id, i.kind, i.subject) = (r.id, 'inversion', k.subject)
WHERE k.kind = 'take' OR t.count IS NULL;

CREATE VIEW irqs AS
SELECT r.name AS run, c.name, -2 - c.context AS number, sum(s.switches) AS count,
       max(sum(s.cpu_ns), 0) AS total_ns, iif(is_whole, t.p50_ns, NULL) AS p50_ns,
       iif(is_whole, t.max_ns, NULL) AS max_ns,
       iif(is_whole AND t.count, coalesce(d.count, 0), NULL) AS nested,
       iif(is_whole AND t.count, coalesce(d.max_ns, 0) + 1, NULL) AS max_depth,
       iif(is_whole, l.total_ns / l.count, NULL) AS mean_latency_ns, iif(is_whole, l.max_ns, NULL) AS max_latency_ns
FROM (SELECT *, mode != 'totals' OR lost_scheduling = 0 AS is_whole FROM runs) r
JOIN contexts c ON c.run_id = r.id AND c.context < -1
JOIN context_sums s USING (run_id, context)
LEFT JOIN measures t ON (t.run_id, t.kind, t.subject) = (r.id, 'irq time', c.context)
LEFT JOIN measures d ON (d.run_id, d.kind, d.subject) = (r.id, 'irq depth', c.context)
LEFT JOIN measures l ON (l.run_id, l.kind, l.subject) = (r.id, 'irq latency', c.context)
GROUP BY r.name, c.context;
