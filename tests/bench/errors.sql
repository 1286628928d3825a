-- Each function's mean self time by every method. A sampled mean is gprof's: the function's share of
-- the samples, times the time that was sampled, over its calls.
CREATE TEMP VIEW means AS
SELECT *, abs(corrected - truth) <= max(4, truth / 100) AS is_met
FROM (
    SELECT c.name, c.calls + 0 AS calls, 1.0 * t.self_ns / t.calls AS truth,
        1.0 * c.self_ns / c.calls AS corrected, 1.0 * p.self_ns / p.calls AS plain,
        coalesce(s.percent, 0) / 100.0 * (SELECT sum(thread_ns + irq_ns) FROM load) / c.calls AS sampled
    FROM corrected c
    JOIN truth t USING (symbol, file, calls)
    LEFT JOIN plain p ON p.address = c.address
    LEFT JOIN sampled s ON s.name = c.name
    WHERE c.calls + 0 > 0
    GROUP BY c.address
);
