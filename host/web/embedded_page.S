/* The page, before and after its data. Its scripts share one scope. */
    .section .rodata
    .globl page_head, page_tail
page_head:
    .incbin "host/web/page/head.html"
    .ascii "<style>\n"
    .incbin "host/web/page/page.css"
    .ascii "</style>\n"
    .incbin "host/web/page/body.html"
    .asciz "<script id=\"data\" type=\"application/json\">"
page_tail:
    .ascii "</script>\n<script>\n"
    .irp name, common, tables, charts, overview, items, drawing, timeline, jobs, flames, graph, main
    .incbin "host/web/page/\name\().js"
    .endr
    .asciz "</script>\n"

    .section .note.GNU-stack, "", %progbits
