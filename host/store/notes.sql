-- Samples, the heap and stack marks, and the code that they name.

CREATE TABLE routines (
    run_id INTEGER NOT NULL,
    routine INTEGER NOT NULL,
    name TEXT NOT NULL,
    library TEXT,
    file TEXT,
    line INTEGER,
    PRIMARY KEY (run_id, routine)
) WITHOUT ROWID;

CREATE TABLE instructions (
    run_id INTEGER NOT NULL,
    routine INTEGER NOT NULL,
    address INTEGER NOT NULL,
    text TEXT NOT NULL,
    other_file TEXT,
    line INTEGER,
    PRIMARY KEY (run_id, routine, address)
) WITHOUT ROWID;

CREATE TABLE sample_rows (
    run_id INTEGER NOT NULL,
    time_ns INTEGER NOT NULL,
    core INTEGER NOT NULL,
    context INTEGER NOT NULL,
    address INTEGER NOT NULL,
    samples INTEGER NOT NULL,
    is_cut INTEGER NOT NULL,
    routines BLOB NOT NULL,
    PRIMARY KEY (run_id, time_ns, core)
) WITHOUT ROWID;

CREATE TABLE stack_marks (
    run_id INTEGER NOT NULL,
    context INTEGER NOT NULL,
    core INTEGER NOT NULL,
    used INTEGER NOT NULL,
    size INTEGER NOT NULL,
    static INTEGER,
    static_is_lower_bound INTEGER,
    PRIMARY KEY (run_id, context, core)
) WITHOUT ROWID;

CREATE VIEW stacks AS
SELECT r.name AS run, iif(m.context = 0, 'interrupts of core ' || m.core, coalesce(c.name, 'thread ' || m.context)) AS name,
       nullif(m.context, 0) AS thread_id, iif(m.context = 0, m.core, NULL) AS core,
       used AS stack_used, size AS stack_size, static AS stack_static, static_is_lower_bound
FROM runs r
JOIN stack_marks m ON m.run_id = r.id
LEFT JOIN contexts c USING (run_id, context);

CREATE TABLE heaps (
    run_id INTEGER PRIMARY KEY,
    live_bytes INTEGER NOT NULL,
    peak_bytes INTEGER NOT NULL,
    peak_ns INTEGER NOT NULL,
    peak_number INTEGER NOT NULL
);

CREATE TABLE heap_stacks (
    run_id INTEGER NOT NULL,
    id INTEGER NOT NULL,
    routine INTEGER NOT NULL,
    stack TEXT NOT NULL,
    PRIMARY KEY (run_id, id)
);

CREATE TABLE heap_sums (
    run_id INTEGER NOT NULL,
    stack INTEGER NOT NULL,
    context INTEGER NOT NULL,
    allocs INTEGER NOT NULL,
    frees INTEGER NOT NULL,
    allocated_bytes INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    double_frees INTEGER NOT NULL,
    live_bytes INTEGER NOT NULL,
    uncertain_bytes INTEGER NOT NULL,
    bytes_at_peak INTEGER NOT NULL,
    peak_number INTEGER NOT NULL,
    PRIMARY KEY (run_id, stack, context)
) WITHOUT ROWID;

CREATE VIEW heap AS
SELECT r.name AS run, f.name AS site, f.file, f.line, iif(f.routine < 0, NULL, f.routine) AS address, k.stack,
       coalesce(c.name, 'thread ' || s.context) AS thread, s.context AS thread_id,
       allocs, frees, s.live_bytes, allocated_bytes,
       iif(s.peak_number = h.peak_number, bytes_at_peak, s.live_bytes) AS at_peak_bytes,
       uncertain_bytes, failed, double_frees
FROM runs r
JOIN heaps h ON h.run_id = r.id
JOIN heap_sums s USING (run_id)
JOIN heap_stacks k ON (k.run_id, k.id) = (r.id, s.stack)
JOIN routines f ON (f.run_id, f.routine) = (r.id, k.routine)
LEFT JOIN contexts c ON (c.run_id, c.context) = (r.id, s.context);

CREATE TABLE heap_rows (
    run_id INTEGER NOT NULL,
    time_ns INTEGER NOT NULL,
    number INTEGER NOT NULL,
    is_alloc INTEGER,
    live_bytes INTEGER NOT NULL,
    PRIMARY KEY (run_id, time_ns, number)
) WITHOUT ROWID;
