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
      F(priority, "its base priority; 2^32 - 1 if that is not known") \
      F(core_mask, "the cores that it may run on; 0 for any") \
      F(stack_base, "the lowest address of its stack") \
      F(stack_size, "in bytes") \
      F(is_new, "1 if it is created now") \
      F(deadline_us, "of its jobs, or 0")) \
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
      F(caller, "the return address of the call, less code_base") \
      F(kind, "the object's, as in OBJECT") \
      F(holder, "the thread that holds the mutex, or 0")) \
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
      F(flags, "bit 0: emulated; bit 1: the cores take turns on one clock; bit 2: the emulator traces it, and a tick is an instruction; bit 3: its switches are estimates; bit 4: it is a Linux program")) \
    R(END, end, 27, "", "The firmware has ended and sent all it had. Alone in an end frame.", \
      F(is_fault, "1 after a fault") \
      F(status, "the exit status, or the signal that has ended a Linux program") \
      F(goes_on, "1 if only a flight recording has ended, and the firmware runs on") \
      F(heap_frames, "how many have been sent")) \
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
      F(calls, "how many, since the last such record")) \
    R(MODE, mode, 31, "", "How the agent records. In an image frame.", \
      F(mode, "0 trace, 1 totals, 2 flight") \
      F(is_stopped, "1 after the command stop") \
      F(modes, "a bit for each mode that is built in") \
      F(command, "the id of the last command that it has carried out or refused, or 0") \
      F(was_refused, "1 if it refused that")) \
    R(COMMAND, command, 32, "", "From the host. Alone in a command frame.", \
      F(id, "not 0; a command with the id of the last one is only answered again") \
      F(verb, "0 describe, 1 start, 2 stop, 3 dump, 4 set the mode, 5 probe off, 6 probe on, 7 sample") \
      F(value, "the mode, the function's number, or the rate as in SETUP") \
      F(address, "of the word in that function's stub")) \
    R(CONTEXT_SUM, context_sum, 33, "", "A thread or a core's interrupt. In a sums frame, like the next four.", \
      F(row, "its place in the table") \
      F(is_irq, "1 for an interrupt") \
      F(id, "the thread's id or the interrupt's number; thread 2^32 - 1 stands for many") \
      F(core, "where it last ran") \
      F(cpu, "its CPU time, in ticks") \
      F(switches, "how often it was switched in or entered") \
      F(migrations, "how often on another core than before")) \
    R(FUNCTION_SUM, function_sum, 34, "", "A function in one context.", \
      F(row, "its place in the table") \
      F(context, "the context's row") \
      F(function, "its number; 2^32 - 1 for calls that began before the table") \
      F(self, "in ticks, with open calls so far") \
      F(total, "likewise")) \
    R(EDGE_SUM, edge_sum, 35, "", "The calls of one function by another.", \
      F(row, "its place in the table") \
      F(caller, "a function's row, or at a root the context's") \
      F(callee, "a function's row") \
      F(calls, "entries") \
      F(total, "in ticks, with open calls so far") \
      F(min, "the shortest call, plus 1; 0 if none has returned") \
      F(max, "the longest call")) \
    R(LOAD_SUM, load_sum, 36, "", "Who had the stream's core. The rest of the time was the agent's.", \
      F(since, "the clock when the sums began") \
      F(until, "and when these were read") \
      F(thread, "in ticks") \
      F(irq, "likewise") \
      F(idle, "likewise") \
      F(away, "likewise")) \
    R(LAP, lap, 37, "", "The core has gone once through the table. Follows a LOAD_SUM.", \
      F(began, "the clock when it began: every change before then has been sent") \
      F(rows, "rows in use, from 1") \
      F(capacity, "the most that there can be") \
      F(untabled, "this core's calls that found the table full") \
      F(skipped, "this core's calls that ran without their probes")) \
    R(THREAD_STATE, thread_state, 38, "what it waits for", "A thread's last state. In a catalog frame, after its THREAD.", \
      F(thread, "its id") \
      F(state, "0 ready, 1 running, 2 sleeping, 3 waiting, 4 exited") \
      F(core, "where it last ran") \
      F(gaps, "what the frames that follow lack: bit 0 outer calls, bit 1 the innermost")) \
    R(STACK_FRAME, stack_frame, 39, "", "Follows THREAD_STATE, the innermost first.", \
      F(address, "inside a function that the thread is in")) \
    R(JOB, job, 40, "", "The thread marks its own jobs, and from now on has no others.", \
      F(is_end, "0 a job is released, 1 it ends")) \
    R(MARK, mark, 41, "name or message", "From the firmware.", \
      F(kind, "0 a span begins, 1 it ends, 2 a value, 3 a message") \
      F(value, "32 bits, signed")) \
    R(JOB_SUM, job_sum, 42, "", "A thread's jobs. In a sums frame.", \
      F(row, "its place in the table") \
      F(context, "the thread's row") \
      F(jobs, "that have ended") \
      F(missed, "of those, past the thread's deadline") \
      F(max, "the longest response, in ticks")) \
    R(OWN_WORK, own_work, 43, "", "The agent works in this thread or handler, which may be interrupted or switched out meanwhile.", \
      F(is_end, "0 it begins, 1 it ends")) \
    R(COUNTS, counts, 44, "", "Follows AGENT_BEGIN: what the counters counted since the last AGENT_END, less the agent's share. Signed, 32 bits.", \
      F(first, "of the first event that SETUP names as counted") \
      F(second, "likewise") \
      F(third, "likewise") \
      F(fourth, "likewise")) \
    R(SETUP, setup, 45, "", "What is recorded besides events. In an image frame.", \
      F(sample_rate, "in Hz for the event 0, or else the events between two samples; 0 is off") \
      F(sampled, "the event") \
      F(offered, "a bit for each event that the core counts") \
      F(counted, "up to eight events, a byte each from the lowest") \
      F(has_heap, "1 if the heap is followed") \
      F(has_blocks, "1 if there are BLOCK records")) \
    R(STACK_WORDS, stack_words, 46, "", "In place of fields, 32-bit entries for the next SAMPLE, ALLOCATE or FREE. In notes and heap frames, like the next five.", ) \
    R(SAMPLE, sample, 47, "", "Where the core was.", \
      RTS_PLACE_FIELDS(F) \
      F(is_irq, "1 if the context is an interrupt's number; 2 on the way into or out of one") \
      F(overdue, "0, or how many samples fell due while they were masked")) \
    R(ALLOCATE, allocate, 48, "", "The heap has given out a block.", \
      RTS_PLACE_FIELDS(F) \
      F(block, "its address; 0 if there was no memory") \
      F(bytes, "as asked for")) \
    R(FREE, free, 49, "", "A block is given back.", \
      RTS_PLACE_FIELDS(F) \
      F(block, "its address")) \
    R(STACK, stack, 50, "", "How much of a stack has ever been used. Repeated.", \
      F(thread, "its id; 0 for a core's interrupts") \
      F(core, "that core") \
      F(used, "in bytes") \
      F(size, "likewise") \
      F(entry, "the address of the thread's function, or 0")) \
    R(NOTES_LOST, notes_lost, 51, "", "Samples, or calls of the heap, found their queue full.", \
      F(count, "how many")) \
    R(AWAY, away, 52, "", "From the emulator, like the next six: the core stops or starts executing.", \
      F(is_back, "0 it stops, 1 it starts")) \
    R(IRQ_GOES_ON, irq_goes_on, 53, "", "As IRQ_ENTER, for the rest of a handler that was switched out with its thread. It does not count.", \
      F(number, "the interrupt")) \
    R(CALL_GOES_ON, call_goes_on, 54, "", "As an entry, for a call that began earlier. It does not count.", \
      F(function, "its number")) \
    R(BLOCK, block, 55, "", "Instructions have just run, one after the other.", \
      F(address, "of the first") \
      F(instructions, "how many")) \
    R(COUNT_SUM, count_sum, 56, "", "More of an event in a function's own body. In a tallies frame, like the next two.", \
      F(function, "its number, or 2^32 - 1 for none") \
      F(context, "the thread's id or the interrupt's number") \
      F(is_irq, "1 for an interrupt") \
      F(core, "where") \
      F(counter, "the event's place among those that SETUP names as counted") \
      F(count, "how many")) \
    R(INSTRUCTION_SUM, instruction_sum, 57, "", "An instruction has run.", \
      F(address, "where") \
      F(bytes, "the first eight, as a little-endian number") \
      F(set, "0 A32, 1 Thumb, 2 x86-64") \
      F(function, "the address of the function that it belongs to") \
      F(executions, "how often") \
      F(more_bytes, "the next eight")) \
    R(LINE_SUM, line_sum, 58, "", "Cores have contended for a line of the modelled cache.", \
      F(address, "of its start") \
      F(invalidations, "how often a write took it from another core") \
      F(words, "a bit for each word that was involved") \
      F(cores, "and for each core")) \
    R(PORT_CHECK, port_check, 59, "", "What the agent has found out about its port. In an image frame.", \
      F(clock, "0 it runs, 1 it stands still, 2 it goes back") \
      F(skew, "the most ticks by which a core has read less than another had before") \
      F(ticking, "a bit for each core that has had a tick") \
      F(hook_faults, "bit 0: an interrupt had no exit; bit 1: no entry; bit 2: the drain ran outside one")) \
    R(RAN, ran, 60, "", "The thread has had more or less CPU time since its last record than the switches show.", \
      F(ticks, "how much") \
      F(core, "the core that was not idle for that long") \
      F(is_less, "1 if the thread was away for that long")) \
    R(LIBRARY, library, 61, "a piece of its build id, in 40 hexadecimal digits, and then of its path", "A Linux program has loaded a file with probes. In a catalog frame.", \
      F(first_function, "the number of its first probe") \
      F(base_low, "where it lies, bits 0 to 31") \
      F(base_high, "bits 32 to 63") \
      F(is_last, "1 if this is the last piece")) \
    R(THREAD_SUM, thread_sum, 62, "", "A thread of a Linux program has run an instruction. In a tallies frame.", \
      F(thread, "its id") \
      F(address, "as in INSTRUCTION_SUM") \
      F(executions, "how often"))

#define RTS_PLACE_FIELDS(F) \
      F(time_low, "the clock, bits 0 to 31") \
      F(time_high, "bits 32 to 63") \
      F(context, "the thread's id") \
      F(pc, "the next instruction's address") \
      F(to_top, "the bytes from the stack pointer to the stack's top, or 2^32 - 1")

/* What can be sampled on or counted. E(name, its number on an ARM core, meaning) */
#define RTS_EVENTS(E) \
    E(time, 0, "the clock; only for sampling") \
    E(cycles, 0x11, "processor cycles") \
    E(instructions, 0x08, "instructions executed") \
    E(l1d_misses, 0x03, "refills of the first data cache") \
    E(l1i_misses, 0x01, "refills of the instruction cache") \
    E(l2_misses, 0x17, "refills of the second cache") \
    E(branches, 0x12, "branches that can be predicted") \
    E(branch_misses, 0x10, "branches that were not predicted") \
    E(loads, 0x06, "reads of data") \
    E(stores, 0x07, "writes of data") \
    E(taken_branches, 0x0c, "branches, calls and returns that were taken")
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
    RTS_REASON_SLEEPS = 2,
    RTS_REASON_WAITS = 3,
    RTS_REASON_EXITED = 4,
    RTS_REASON_INTERRUPTED = 5,
    RTS_CAUSE_STARTED = 0,
    RTS_KIND_INHERITING_MUTEX = 1,
    RTS_IMAGE_EMULATED = 1,
    RTS_IMAGE_TAKES_TURNS = 2,
    RTS_IMAGE_AGENTLESS = 4,
    RTS_IMAGE_ESTIMATES_SWITCHES = 8,
    RTS_IMAGE_IS_LINUX = 16,
    RTS_COST_FRACTION_BITS = 12,
};

#define RTS_EVENT_NUMBER(name, arm_number, meaning) RTS_EVENT_##name,
enum rts_event {
    RTS_EVENTS(RTS_EVENT_NUMBER) RTS_EVENT_KINDS
};

/* An entry of STACK_WORDS: a value of 24 bits, its kind in two, and in the lowest six how many
 * places it lies beyond the entry before. r7, r11 and lr have the first places, and then the words
 * from the stack pointer upward. */
enum rts_entry_kind {
    /* An address of code, less code_base; and one on the stack, less the stack pointer. */
    RTS_ENTRY_CODE,
    RTS_ENTRY_STACK,
    /* Where a call really returns to that was entered with the stack pointer at this place. */
    RTS_ENTRY_RETURN,
    /* The value is the place from which the next entry counts. */
    RTS_ENTRY_SEEK,
};

enum {
    RTS_ENTRY_STEP_BITS = 6,
    RTS_ENTRY_VALUE_SHIFT = 8,
    RTS_ENTRY_REGISTERS = 3,
};

#define RTS_AGENT_IRQ_NUMBER 0xffffffffU

#define RTS_NO_PRIORITY 0xffffffffU
#define RTS_MANY_THREADS 0xffffffffU
#define RTS_UNKNOWN_FUNCTION 0xffffffffU

enum rts_mode {
    RTS_MODE_TRACE,
    RTS_MODE_TOTALS,
    RTS_MODE_FLIGHT,
    RTS_MODES,
};

enum rts_verb {
    RTS_VERB_DESCRIBE,
    RTS_VERB_START,
    RTS_VERB_STOP,
    RTS_VERB_DUMP,
    RTS_VERB_SET_MODE,
    RTS_VERB_PROBE_OFF,
    RTS_VERB_PROBE_ON,
    RTS_VERB_SAMPLE,
};

enum rts_thread_state {
    RTS_STATE_READY,
    RTS_STATE_RUNNING,
    RTS_STATE_SLEEPING,
    RTS_STATE_WAITING,
    RTS_STATE_EXITED,
    RTS_THREAD_STATES,
};

enum rts_mark_kind {
    RTS_MARK_BEGIN,
    RTS_MARK_END,
    RTS_MARK_VALUE,
    RTS_MARK_MESSAGE,
    RTS_MARK_KINDS,
};

enum rts_clock_state {
    RTS_CLOCK_RUNS,
    RTS_CLOCK_STANDS,
    RTS_CLOCK_GOES_BACK,
};

enum rts_hook_fault {
    RTS_HOOKS_LACK_EXIT = 1,
    RTS_HOOKS_LACK_ENTRY = 2,
    RTS_HOOKS_SKIP_DRAIN = 4,
};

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
