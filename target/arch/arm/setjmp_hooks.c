/* Tells the agent of setjmp and longjmp, which the linker's --wrap sends here. In assembly, because
 * setjmp must see its caller's registers and stack. */
#include "target/agent/probes.h"

#if __ARM_ARCH_ISA_THUMB == 1
#define JUMP_TO(target) "pop {r0-r3}\n\tmov lr, r3\n\tldr r3, =" target "\n\tbx r3\n\t.ltorg"
#else
#define JUMP_TO(target) "pop {r0-r2, lr}\n\tb " target
#endif

/* newlib keeps r4 to r11, and then the stack pointer. */
#define WRAP(name)                                                     \
    void __wrap_##name(void);                                          \
    __attribute__((naked)) void __wrap_##name(void)                    \
    {                                                                  \
        __asm__("push {r0-r2, lr}\n\t"                                 \
                "ldr r1, [r0, #32]\n\t"                                \
                "bl rts_note_" #name "\n\t" JUMP_TO("__real_" #name)); \
    }

WRAP(setjmp)
WRAP(longjmp)
