/* The message table. The agent's encoder, the host's decoder and the tables of docs/protocol.md
 * all come from it. Type numbers and field order are the format: only ever append. */
#ifndef RTS_PROTOCOL_RECORDS_H
#define RTS_PROTOCOL_RECORDS_H

/* R(NAME, name, type, text, meaning, fields): text says what the record's text holds, or is "".
 * F(name, meaning): an unsigned number. */
/* clang-format off */
#define RTS_RECORDS(R, F) \
    R(HEARTBEAT, heartbeat, 1, "", "Nothing happened; the clock passed a multiple of 2^32.", ) \
    R(LOST, lost, 2, "", "The ring was full from the previous record until now.", \
      F(calls, "entries and returns dropped") \
      F(scheduling, "other records dropped") \
      F(thread, "the thread that has the core now") \
      F(depth, "interrupts and drains open now")) \
    R(CORE_START, core_start, 3, "", "The core starts recording, and is idle.", ) \
    R(CORE_STOP, core_stop, 4, "", "The stream's last record.", ) \
    R(AGENT_BEGIN, agent_begin, 5, "", "The agent takes the core. It nests as an interrupt does.", \
      F(cause, "what needed it: 0 an entry, 1 a return, 2 anything else")) \
    R(AGENT_END, agent_end, 6, "", "The agent gives the core back.", ) \
    R(THREAD, thread, 7, "name", "Describes a thread. Repeated while it lives.", \
      F(id, "from 1, never used twice") \
      F(priority, "its base priority") \
      F(core_mask, "the cores that it may run on; 0 for any") \
      F(stack_base, "the lowest address of its stack") \
      F(stack_size, "in bytes") \
      F(is_new, "1 if it is created now")) \
    R(THREAD_EXIT, thread_exit, 8, "", "The thread will not be switched in again.", \
      F(thread, "its id")) \
    R(PRIORITY, priority, 9, "", "A thread's priority changes.", \
      F(thread, "its id") \
      F(base, "its own priority") \
      F(effective, "with what it inherits")) \
    R(SWITCH, context_switch, 10, "", "Another thread gets the core.", \
      F(thread, "its id; 0 is idle") \
      F(reason, "why the old one stopped: 0 preempted, 1 yielded, 2 sleeps, 3 waits, 4 exited, 5 preempted on the way out of an interrupt")) \
    R(WAKE, wake, 11, "", "Whatever has this core makes a thread ready.", \
      F(thread, "its id") \
      F(cause, "0 started, 1 its time came, 2 what it waited for")) \
    R(SLEEP, sleep, 12, "", "The thread asks to sleep, even if that time has passed.", \
      F(due_low, "the clock at which it is due, bits 0 to 31") \
      F(due_high, "bits 32 to 63")) \
    R(IRQ, irq, 13, "name", "Names an interrupt. Repeated.", \
      F(number, "as in IRQ_ENTER")) \
    R(IRQ_ENTER, irq_enter, 14, "", "A handler starts.", \
      F(number, "the interrupt; 2^32 - 1 is the agent's own")) \
    R(IRQ_EXIT, irq_exit, 15, "", "The innermost handler ends.", ) \
    R(IRQ_DUE, irq_due, 16, "", "Says when the innermost handler should have started.", \
      F(due_low, "the clock, bits 0 to 31") \
      F(due_high, "bits 32 to 63")) \
    R(TICK, tick, 17, "", "The kernel's periodic tick.", ) \
    R(MASKED, masked, 18, "", "A long stretch with interrupts masked ends now.", \
      F(ticks, "its length") \
      F(caller, "the return address of the call that masked, less code_base")) \
    R(OBJECT, object, 19, "name", "Describes a lock, semaphore or queue. Repeated while in use.", \
      F(id, "from 1, never used twice") \
      F(kind, "0 mutex, 1 mutex that inherits priority, 2 semaphore, 3 queue")) \
    R(WAIT, wait, 20, "", "The thread starts to wait for an object.", \
      F(object, "its id") \
      F(caller, "the return address of the call, less code_base")) \
    R(TAKE, take, 21, "", "A lock, a count or an item is taken.", \
      F(object, "its id") \
      F(caller, "as in WAIT") \
      F(thread, "who gets it, if it is handed to a waiter; else 0")) \
    R(RELEASE, release, 22, "", "A lock, a count or an item is given.", \
      F(object, "its id")) \
    R(TIMEOUT, timeout, 23, "", "The thread gave up waiting.", \
      F(object, "its id")) \
    R(JUMP_SET, jump_set, 24, "", "setjmp: remember the depth of calls.", \
      F(buffer, "the address of the jmp_buf")) \
    R(JUMP, jump, 25, "", "longjmp: the calls entered since that JUMP_SET end now.", \
      F(buffer, "the address of the jmp_buf")) \
    R(IMAGE, image, 26, "build id", "Describes the firmware. First in an image frame.", \
      F(version, "of this protocol") \
      F(clock_hz, "ticks a second") \
      F(cores, "it has this many streams, from the frame's own upward") \
      F(code_base, "the address of function number 0") \
      F(code_shift, "with compiler probes, function n holds the address code_base + (n << code_shift)") \
      F(flags, "bit 0: emulated; bit 1: the cores take turns on one clock")) \
    R(END, end, 27, "", "The firmware has ended and sent all it had. Alone in an end frame.", \
      F(is_fault, "1 after a fault") \
      F(status, "the exit status")) \
    R(TURN, turn, 28, "", "The emulator ran other cores while this one had work. In turn frames.", \
      F(record, "the number of the stream's next record") \
      F(away_ns, "for how long, in all, since the record before; bits 0 to 31") \
      F(ran_ns, "how long the core has run again when that record is stamped") \
      F(away_high, "bits 32 to 63 of away_ns")) \
    R(COST, cost, 29, "", "What a kind of record costs, in ticks / 4096. In an image frame.", \
      F(kind, "a record type; or 128 an entry, 129 a return, 130 + its cause for AGENT_BEGIN, 133 an interrupt's way in and out") \
      F(before, "the time before its stamp") \
      F(after, "the time after its stamp") \
      F(spread, "how far the sum may be off")) \
    R(SKIPPED, skipped, 30, "", "Calls ran without their probes. The others stay paired.", \
      F(calls, "how many, since the last such record"))
/* clang-format on */

#define RTS_IGNORE(...)

#define RTS_RECORD_TYPE(NAME, name, type, text, meaning, fields) RTS_##NAME = (type),
enum rts_record_type {
    RTS_RECORDS(RTS_RECORD_TYPE, RTS_IGNORE) RTS_RECORD_TYPES
};

/* RTS_SWITCH_FIELDS, RTS_SWITCH_HAS_TEXT and so on. */
#define RTS_COUNT_FIELD(name, meaning) +1
#define RTS_RECORD_SHAPE(NAME, name, type, text, meaning, fields) \
    RTS_##NAME##_FIELDS = 0 fields, RTS_##NAME##_HAS_TEXT = sizeof(text) > 1,
enum {
    RTS_RECORDS(RTS_RECORD_SHAPE, RTS_COUNT_FIELD)
};

enum {
    RTS_MAX_FIELDS = 7,
    RTS_IDLE_THREAD = 0,
    RTS_REASON_INTERRUPTED = 5,
    RTS_IMAGE_EMULATED = 1,
    RTS_IMAGE_TAKES_TURNS = 2,
    RTS_COST_FRACTION_BITS = 12,
};

#define RTS_AGENT_IRQ_NUMBER 0xffffffffU

enum rts_cause {
    RTS_CAUSE_ENTRY,
    RTS_CAUSE_RETURN,
    RTS_CAUSE_OTHER,
    RTS_CAUSES,
};

/* The kinds of COST beyond the record types. */
enum rts_cost_kind {
    RTS_COST_ENTRY = 128,
    RTS_COST_RETURN,
    RTS_COST_AGENT_BEGIN,
    RTS_COST_EXCEPTION = RTS_COST_AGENT_BEGIN + RTS_CAUSES,
    RTS_COST_KINDS,
};

#endif
