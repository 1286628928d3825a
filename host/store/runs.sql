-- What a run is, and its events. docs/schema.md describes every column.

CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    recorded_at TEXT NOT NULL,
    firmware TEXT NOT NULL,
    build_id TEXT NOT NULL DEFAULT '',
    source TEXT NOT NULL,
    cores INTEGER NOT NULL DEFAULT 0,
    clock_hz INTEGER NOT NULL DEFAULT 0,
    origin_ticks INTEGER NOT NULL DEFAULT 0,
    elapsed_ns INTEGER NOT NULL DEFAULT 0,
    "end" TEXT NOT NULL DEFAULT 'cut',
    exit_status INTEGER,
    silent_core INTEGER,
    complete INTEGER NOT NULL DEFAULT 0,
    lost_events INTEGER NOT NULL DEFAULT 0,
    damaged_bytes INTEGER NOT NULL DEFAULT 0,
    wire_bytes INTEGER NOT NULL DEFAULT 0,
    emulated INTEGER NOT NULL DEFAULT 0,
    shared_clock INTEGER NOT NULL DEFAULT 0,
    stamp_uncertainty REAL NOT NULL DEFAULT 0,
    agentless INTEGER NOT NULL DEFAULT 0,
    has_blocks INTEGER NOT NULL DEFAULT 0,
    linux INTEGER NOT NULL DEFAULT 0,
    estimated_switches INTEGER NOT NULL DEFAULT 0,
    mode TEXT NOT NULL DEFAULT 'trace',
    lost_scheduling INTEGER NOT NULL DEFAULT 0,
    untabled_calls INTEGER NOT NULL DEFAULT 0,
    stale_ns INTEGER NOT NULL DEFAULT 0,
    events_from_ns INTEGER NOT NULL DEFAULT 0,
    sample_rate INTEGER NOT NULL DEFAULT 0,
    sampled_event INTEGER NOT NULL DEFAULT 0,
    offered_events INTEGER NOT NULL DEFAULT 0,
    counted_events INTEGER NOT NULL DEFAULT 0,
    lost_samples INTEGER NOT NULL DEFAULT 0,
    lost_heap_calls INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE costs (
    run_id INTEGER NOT NULL,
    kind INTEGER NOT NULL,
    before INTEGER NOT NULL,
    after INTEGER NOT NULL,
    spread INTEGER NOT NULL,
    PRIMARY KEY (run_id, kind)
) WITHOUT ROWID;

CREATE TABLE symbols (
    run_id INTEGER NOT NULL,
    function INTEGER NOT NULL,
    name TEXT NOT NULL,
    symbol TEXT,
    file TEXT,
    line INTEGER,
    address INTEGER,
    PRIMARY KEY (run_id, function)
) WITHOUT ROWID;

CREATE TABLE contexts (
    run_id INTEGER NOT NULL,
    context INTEGER NOT NULL,
    name TEXT NOT NULL,
    priority INTEGER,
    stack_size INTEGER,
    deadline_ns INTEGER,
    PRIMARY KEY (run_id, context)
) WITHOUT ROWID;

CREATE TABLE objects (
    run_id INTEGER NOT NULL,
    object INTEGER NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    PRIMARY KEY (run_id, object)
) WITHOUT ROWID;

CREATE TABLE sites (
    run_id INTEGER NOT NULL,
    site INTEGER NOT NULL,
    name TEXT,
    PRIMARY KEY (run_id, site)
) WITHOUT ROWID;

CREATE TABLE deadlocks (
    run_id INTEGER NOT NULL,
    context INTEGER NOT NULL,
    object INTEGER NOT NULL,
    holder INTEGER NOT NULL,
    site INTEGER NOT NULL,
    PRIMARY KEY (run_id, context)
) WITHOUT ROWID;

CREATE TABLE job_rows (
    run_id INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    context INTEGER NOT NULL,
    response_ns INTEGER NOT NULL,
    latency_ns INTEGER,
    deadline_ns INTEGER,
    has_ended INTEGER NOT NULL,
    PRIMARY KEY (run_id, end_ns, context, response_ns)
) WITHOUT ROWID;

CREATE VIEW job_list AS
SELECT r.name AS run, c.name AS thread, j.context AS thread_id, end_ns - response_ns AS release_ns, end_ns,
       response_ns, latency_ns, j.deadline_ns, has_ended
FROM runs r
JOIN job_rows j ON j.run_id = r.id
JOIN contexts c USING (run_id, context);

CREATE TABLE mark_rows (
    run_id INTEGER NOT NULL,
    end_ns INTEGER NOT NULL,
    context INTEGER NOT NULL,
    core INTEGER NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    value INTEGER
);
CREATE INDEX mark_times ON mark_rows (run_id, end_ns);

CREATE VIEW marks AS
SELECT r.name AS run, m.kind, m.name, end_ns - iif(m.kind = 'span', value, 0) AS start_ns, end_ns,
       iif(m.kind = 'value', value, NULL) AS value, c.name AS thread, core
FROM runs r
JOIN mark_rows m ON m.run_id = r.id
JOIN contexts c USING (run_id, context);

CREATE TABLE thread_states (
    run_id INTEGER NOT NULL,
    context INTEGER NOT NULL,
    state TEXT NOT NULL,
    core INTEGER,
    waits_for TEXT,
    stack TEXT,
    PRIMARY KEY (run_id, context)
);

CREATE VIEW last_states AS
SELECT r.name AS run, c.name, c.context AS id, state, core, waits_for, stack
FROM runs r
JOIN thread_states s ON s.run_id = r.id
JOIN contexts c USING (run_id, context);

CREATE TABLE chunks (
    run_id INTEGER NOT NULL,
    stream INTEGER NOT NULL,
    position INTEGER NOT NULL,
    frames BLOB NOT NULL,
    PRIMARY KEY (run_id, stream, position)
);

CREATE TABLE checkpoints (
    run_id INTEGER NOT NULL,
    time_ns INTEGER NOT NULL,
    version INTEGER NOT NULL,
    state BLOB NOT NULL,
    PRIMARY KEY (run_id, time_ns)
);
