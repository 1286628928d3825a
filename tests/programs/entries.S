/* Functions that begin in every awkward way, and callers that check all that a probe could spoil. */
    .macro function name
    .p2align 4
    .global \name
    .type \name, @function
\name:
    .endm
    .macro end name
    .size \name, . - \name
    .endm

    .data
counter: .quad 40
pointer: .quad tiny
    .text

function tiny
    ret
end tiny

function loads_by_rip
    endbr64
    addq    $2, counter(%rip)
    mov     counter(%rip), %rax
    ret
end loads_by_rip

function branches_short
    test    %edi, %edi
    jz      1f
    mov     $1, %eax
    ret
1:  mov     $2, %eax
    ret
end branches_short

function branches_on_rcx
    jrcxz   1f
    mov     $3, %eax
    ret
1:  mov     $4, %eax
    ret
end branches_on_rcx

function loops_to_its_entry
    add     %edi, %esi
    dec     %edi
    jnz     loops_to_its_entry
    mov     %esi, %eax
    ret
end loops_to_its_entry

function calls_first
    push    %rbx
    call    branches_short
    pop     %rbx
    add     $10, %eax
    ret
end calls_first

function calls_by_pointer_first
    call    *pointer(%rip)
    mov     $5, %eax
    ret
end calls_by_pointer_first

function jumps_first
    jmp     branches_short
end jumps_first

/* Its table leads into its first bytes. */
function table_comes_back
    xor     %eax, %eax
1:  inc     %eax
    dec     %edi
    setz    %cl
    movzbl  %cl, %ecx
    lea     3f(%rip), %rdx
    movslq  (%rdx, %rcx, 4), %rcx
    add     %rdx, %rcx
    jmp     *%rcx
2:  ret
end table_comes_back
    .section .rodata
    .p2align 2
3:  .long   1b - 3b, 2b - 3b
    .text

function reads_its_return_address
    sub     $24, %rsp
    mov     24(%rsp), %rax
    add     $24, %rsp
    ret
end reads_its_return_address

function reads_through_its_frame
    push    %rbp
    mov     %rsp, %rbp
    mov     8(%rbp), %rax
    pop     %rbp
    ret
end reads_through_its_frame

function cramped
    ret
end cramped
    .type crowding, @function
crowding:
    mov     $6, %eax
    ret
end crowding

function changes_nothing
    .nops   8
    ret
end changes_nothing

/* rdi points to the flags, 14 registers, 16 vectors, and room for them all and the red zone. */
function call_with_everything
    .irp register, rbx, rbp, r12, r13, r14, r15, rdi
    push    %\register
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups  120 + 16 * \n(%rdi), %xmm\n
    .endr
    push    (%rdi)
    popfq
    .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17
    movq    $\n, -8 * \n(%rsp)
    .endr
    .set at, 8
    .irp register, rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    mov     at(%rdi), %\register
    .set at, at + 8
    .endr
    call    changes_nothing
    .set at, 376 + 8
    .irp register, rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15
    mov     %\register, at(%rdi)
    .set at, at + 8
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups  %xmm\n, 376 + 120 + 16 * \n(%rdi)
    .endr
    .irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16
    mov     -8 * \n(%rsp), %rax
    mov     %rax, 752 + 8 * (\n - 2)(%rdi)
    .endr
    pushfq
    pop     376(%rdi)
    .irp register, rdi, r15, r14, r13, r12, rbp, rbx
    pop     %\register
    .endr
    ret
end call_with_everything

function stack_pointer
    mov     %rsp, %rax
    nop
    ret
end stack_pointer

    .section .note.GNU-stack, "", @progbits
