/* The ways from a stub into the agent. They are assembly because they keep every register, the
 * flags and the red zone; the agent's C leaves the vector registers alone. A stub is
 *
 *           lea -128(%rsp), %rsp;  push $WORD;  call rts_entry_probe
 *           nopl (%rdi);  call body
 *     site: jmp rts_exit_probe
 *     body: the displaced code
 *
 * The entry probe drops the return address, and the second call puts the site in its place. So
 * every return has its call, and the processor predicts them all. */
    .equ RED_ZONE, 128
    .equ SAVED, 80
    .equ TO_SITE, 8
    .equ TO_BODY, TO_SITE + 5

    .macro save
    push    %rax
    lahf
    seto    %al
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push    %\register
    .endr
    .endm

    /* Much quicker than popf. */
    .macro restore
    .irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop     %\register
    .endr
    add     $0x7f, %al
    sahf
    pop     %rax
    .endm

/* What rtscope needs to know, as in host/elf/probes.h. Addresses count from here. */
    .section .rts_header, "ax"
header:
    .long   0, entry_probe - header, 0, 0, 0, 0
    .long   exit_probe - header, personality - header, measure - header
    .zero   20

personality:
    jmp     rts_let_unwind
measure:
    jmp     rts_measure_call

    .p2align 6
entry_probe:
    save
    mov     %rdi, %rcx
    mov     SAVED + 8(%rsp), %edi
    lea     SAVED + 16 + RED_ZONE(%rsp), %rsi
    mov     SAVED(%rsp), %rdx
    add     $TO_SITE, %rdx
    call    rts_enter
    test    %al, %al
    jz      1f
    restore
    ret     $16 + RED_ZONE
1:  addq    $TO_BODY, SAVED(%rsp)
    restore
    ret     $8 + RED_ZONE

    .p2align 6
exit_probe:
    lea     -8 - RED_ZONE(%rsp), %rsp
    save
    lea     SAVED + RED_ZONE(%rsp), %rdi
    call    rts_return
    mov     %rax, SAVED + RED_ZONE(%rsp)
    restore
    lea     RED_ZONE(%rsp), %rsp
    ret

/* An empty function with and without a probe, for costs.c. */
    .global rts_subject_probed, rts_subject_plain
    .p2align 6
rts_subject_probed:
    jmp     1f
1:  lea     -RED_ZONE(%rsp), %rsp
    push    $1
    call    entry_probe
    nopl    (%rdi)
    call    2f
    {disp32} jmp exit_probe
2:  jmp     rts_subject_plain
    .p2align 4
rts_subject_plain:
    ret

    .section .note.GNU-stack, "", @progbits
