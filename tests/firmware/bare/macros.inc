    .syntax unified

    .macro function name
    .balign 4
    .global \name
    .type \name, %function
\name:
    .endm

    .macro done name
    .size \name, . - \name
    .endm
