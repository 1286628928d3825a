/* The schema's SQL, as strings. */
    .section .rodata
    .global runs_sql, notes_sql, executions_sql, sums_sql
runs_sql:
    .incbin "host/store/runs.sql"
    .byte 0
notes_sql:
    .incbin "host/store/notes.sql"
    .byte 0
executions_sql:
    .incbin "host/store/executions.sql"
    .byte 0
sums_sql:
    .incbin "host/store/sums.sql"
    .byte 0
    .section .note.GNU-stack, "", %progbits
