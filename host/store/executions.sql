-- What the emulator has counted of single instructions and of cache lines.

CREATE TABLE instruction_sums (
    run_id INTEGER NOT NULL,
    routine INTEGER NOT NULL,
    address INTEGER NOT NULL,
    block INTEGER NOT NULL,
    mnemonic TEXT NOT NULL,
    executions INTEGER NOT NULL,
    PRIMARY KEY (run_id, address)
) WITHOUT ROWID;

-- Only of a Linux program.
CREATE TABLE thread_instruction_sums (
    run_id INTEGER NOT NULL,
    address INTEGER NOT NULL,
    context INTEGER NOT NULL,
    executions INTEGER NOT NULL,
    PRIMARY KEY (run_id, address, context)
) WITHOUT ROWID;

CREATE VIEW blocks AS
SELECT r.name AS run, f.name AS function, block AS address, count(*) AS instructions,
       max(executions) AS executions, sum(executions) AS executed_instructions,
       f.file AS function_file,
       (SELECT coalesce(other_file, f.file) FROM instructions i
        WHERE (i.run_id, i.routine, i.address) = (r.id, s.routine, block)) AS file,
       (SELECT i.line FROM instructions i
        WHERE (i.run_id, i.routine, i.address) = (r.id, s.routine, block)) AS line
FROM runs r
JOIN instruction_sums s ON s.run_id = r.id
JOIN routines f USING (run_id, routine)
GROUP BY r.name, block;

CREATE TABLE line_sums (
    run_id INTEGER NOT NULL,
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    executions INTEGER NOT NULL,
    PRIMARY KEY (run_id, file, line)
) WITHOUT ROWID;

CREATE TABLE shared_lines (
    run_id INTEGER NOT NULL,
    address INTEGER NOT NULL,
    invalidations INTEGER NOT NULL,
    cores TEXT NOT NULL,
    variables TEXT,
    PRIMARY KEY (run_id, address)
) WITHOUT ROWID;
