/* The probes that rtscope instrument writes into an image. Their ends are assembly, because they
 * must keep every register and flag. shadow.h explains the shadow stack.
 *
 * A probed function's first instructions are replaced by a branch to its stub:
 *     push {r0, lr};  ldr r0, =WORD;  bl rts_entry_probe;  pop {r0, lr};  the displaced code */
#include "target/agent/shadow.h"
#include "target/agent/totals.h"

/* `link` is where the stub has saved lr, just below the function's stack pointer. */
__attribute__((used, noinline)) static void rts_enter_probed(uint32_t word, uintptr_t *link)
{
    uintptr_t key = (uintptr_t)(link + 1);
    uintptr_t address = *link;
    rts_port_mask_t unmasked = rts_port_mask();
    do {
        struct rts_core *core = rts_port_core_state();
        struct rts_shadow *shadow = core->shadow;
        struct rts_return *call = shadow->top;
        /* Only a tail call may have the top call's stack pointer. */
        if (RTS_LIKELY(call->stack_key + (address == (uintptr_t)rts_exit_probe) > key &&
                       call < shadow->last && key > shadow->stack_base) &&
            (rts_ring_add_quickly(core, word, NULL, 0) || rts_is_summing(core))) {
            shadow->top = ++call;
            call->address = address;
            call->stack_key = key;
            *link = (uintptr_t)rts_exit_probe;
            if (rts_is_summing(core))
                rts_totals_enter(word, call, core);
            break;
        }
    } while (rts_shadow_enter_slowly(key, unmasked, address));
    rts_port_restore(unmasked);
}

__attribute__((used)) static uintptr_t rts_leave_probed(uintptr_t key)
{
    uintptr_t address;
    rts_port_mask_t unmasked = rts_port_mask();
    do {
        struct rts_core *core = rts_port_core_state();
        struct rts_shadow *shadow = core->shadow;
        struct rts_return *call = shadow->top;
        if (RTS_LIKELY(call->stack_key == key) &&
            (rts_ring_add_quickly(core, RTS_RETURN_WORD, NULL, 0) || rts_is_summing(core))) {
            shadow->top = call - 1;
            address = call->address;
            if (rts_is_summing(core))
                rts_totals_return(call, core);
            break;
        }
    } while (!(address = rts_shadow_return_slowly(key, unmasked)));
    rts_port_restore(unmasked);
    return address;
}

#if RTS_PORT_RUNS_FROM_RAM
/* The start-up code may call a probed function before it has copied the agent. */
__attribute__((used, section(".text.rts_probe_ends"))) static void
rts_enter_if_copied(uint32_t word, uintptr_t *link)
{
    if (RTS_PORT_IS_RAM_READY())
        rts_enter_probed(word, link);
}
#define ENTER "rts_enter_if_copied"
#else
#define ENTER "rts_enter_probed"
#endif

#define BEGIN(name) ".global " #name "\n.type " #name ", %function\n.thumb_func\n" #name ":\n"
#define END(name) ".size " #name ", . - " #name "\n"

/* These stay beside the stubs even if the agent is in RAM, where no stub could reach them. The
 * address to return to may be an exception's return value, which a pop honours. */
/* clang-format off */
__asm__(".syntax unified\n"
        ".pushsection .text.rts_probe_ends, \"ax\", %progbits\n"
        ".balign 2\n"
        BEGIN(rts_entry_probe)
        "push {r1-r4, r12, lr}\n"
        "mrs r4, apsr\n"
        "add r1, sp, #28\n"
        "bl " ENTER "\n"
        "msr apsr_nzcvq, r4\n"
        "pop {r1-r4, r12, pc}\n"
        END(rts_entry_probe)

        /* An unwinder looks up the instruction before a return address. */
        ".fnstart\n"
        ".personality rts_unwind_through_exit_probe\n"
        "nop\n"
        BEGIN(rts_exit_probe)
        "push {r0-r5, r12, lr}\n"
        "mrs r4, apsr\n"
        "add r0, sp, #32\n"
        "bl rts_leave_probed\n"
        "str r0, [sp, #28]\n"
        "msr apsr_nzcvq, r4\n"
        "pop {r0-r5, r12, pc}\n"
        END(rts_exit_probe)
        ".fnend\n"
        ".popsection\n"

        /* What rtscope instrument needs to know. It fills in the count, and adds the stubs. */
        ".pushsection .rts_stubs, \"ax\", %progbits\n"
        ".balign 4\n"
        ".global rts_probe_count\n"
        ".type rts_probe_count, %object\n"
        "rts_probe_count: .word 0\n"
        ".size rts_probe_count, 4\n"
        ".word rts_entry_probe, rts_code_start, rts_stubs_end, rts_kernel_start, rts_kernel_end\n"
        ".weak rts_stubs_end, rts_kernel_start, rts_kernel_end\n"
        ".popsection");
/* clang-format on */
