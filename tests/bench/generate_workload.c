/* Writes the benchmark's program: generate_workload PATHS. Functions stand in layers, each calling
 * a few of the next layer, most of the time. The first seed that gives about PATHS call paths is
 * used, so the output never varies. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LAYERS = 19,
    WIDTH = 30,
    FUNCTIONS = LAYERS * WIDTH,
    MAX_CALLEES = 4,
};

struct function {
    unsigned callees[MAX_CALLEES], callee_count;
    unsigned statements, rounds_mask;
};

static struct function functions[FUNCTIONS];
static uint64_t state;

static unsigned below(unsigned limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(state >> 33) % limit;
}

/* Returns the number of call paths, or 0 if some function has no caller. */
static uint64_t make_program(uint64_t seed, unsigned busy_percent)
{
    uint64_t paths[FUNCTIONS];
    uint64_t all = 0;
    unsigned dealt = 0;
    state = seed;
    for (unsigned i = FUNCTIONS; i-- > 0;) {
        struct function *function = &functions[i];
        unsigned next_layer = (i / WIDTH + 1) * WIDTH;
        *function =
            (struct function){.statements = 1 + below(9), .rounds_mask = (1U << below(4)) - 1};
        paths[i] = 1;
        if (next_layer < FUNCTIONS && below(100) < busy_percent)
            function->callee_count = 1 + below(MAX_CALLEES - 1);
        /* Dealt round the next layer, so that every function has a caller. */
        for (unsigned k = 0; k < function->callee_count; k++) {
            function->callees[k] = next_layer + dealt++ * 7 % WIDTH;
            paths[i] += paths[function->callees[k]];
        }
        if (i % WIDTH == 0 && next_layer < FUNCTIONS && dealt < WIDTH)
            return 0;
        dealt = i % WIDTH == 0 ? 0 : dealt;
        all += i < WIDTH ? paths[i] : 0;
    }
    return all;
}

static void print_function(unsigned index)
{
    const struct function *function = &functions[index];
    printf("__attribute__((noipa)) static void f%u(struct work *work)\n{\n"
           "    uint32_t x = work->random = work->random * 1664525U + 1013904223U, y = x;\n"
           "    work->calls++;\n"
           "    for (unsigned i = (x >> 12 & %uU) + 1; i > 0; i--) {\n",
           index, function->rounds_mask);
    for (unsigned i = 0; i < function->statements; i++)
        printf("        y = (y ^ y >> %u) + %uU;\n", 1 + below(15), 1 + below(255));
    puts("    }\n    work->sum += y;");
    for (unsigned k = 0; k < function->callee_count; k++)
        printf("    if (x >> %u & 15)\n        f%u(work);\n", 16 + 4 * k, function->callees[k]);
    puts("    work->sum++;\n}\n");
}

int main(int count, char **arguments)
{
    uint64_t wanted = count > 1 ? strtoull(arguments[1], NULL, 10) : 62000;
    for (uint64_t seed = 1;; seed++) {
        uint64_t paths = make_program(seed, 60 + seed % 41);
        if (paths > wanted * 99 / 100 && paths < wanted * 101 / 100)
            break;
    }
    puts("#include \"workload.h\"\n");
    for (unsigned i = FUNCTIONS; i-- > 0;)
        print_function(i);
    printf("void (*const workload_roots[])(struct work *) = {");
    for (unsigned i = 0; i < WIDTH; i++)
        printf("f%u, ", i);
    printf("};\nconst unsigned workload_root_count = %u;\n", WIDTH);
    return 0;
}
