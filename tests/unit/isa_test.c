/* Seeded random ARM instructions are decoded and moved, and Capstone says what they mean. */
#include "host/isa/disassembly.h"
#include "tests/support/testing.h"

enum {
    TRIES = 60000,
    ORIGIN = 0x10000000,
};

static const struct isa *const sets[] = {&a32_isa, &thumb_isa};

struct reading {
    struct instruction instruction;
    /* Without its width, and up to the last number; and that number. */
    char words[64];
    int64_t number;
};

/* False if it is no instruction. */
static bool read_at(const struct isa *isa, const uint8_t *bytes, uint32_t address,
                    struct reading *reading)
{
    static struct disassembler *disassembler;
    disassembler = disassembler ? disassembler : disassembler_new();
    assert_true(
        isa->decode(bytes, sizeof(uint32_t), address, &(unsigned){0}, &reading->instruction));
    /* Capstone would carry its condition over to the next. */
    if (isa == &thumb_isa && bytes[1] == 0xbf)
        return false;
    g_autofree char *text =
        disassemble_one(disassembler, &reading->instruction, bytes, &(const char *){NULL});
    const char *number = strrchr(text, '#');
    reading->number = number ? g_ascii_strtoll(number + 1, NULL, 0) : 0;
    g_autoptr(GString) words = g_string_new_len(text, (gssize)strcspn(text, "#]"));
    g_string_replace(words, ".w", "", 1);
    g_string_replace(words, " ", "", 0);
    g_strlcpy(reading->words, g_strchomp(g_strdelimit(words->str, ",", ' ')),
              sizeof reading->words);
    return text[0] != '.';
}

typedef void check_function(const struct reading *original, struct assembly *out);

/* Of the instructions whose `fixed` bits are those of `pattern`, each that has one of the traits
 * or, without any, jumps or calls. */
static void try_many(const struct isa *isa, uint32_t fixed, uint32_t pattern, unsigned traits,
                     check_function *check)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(pattern + traits);
    unsigned checked = 0;
    for (unsigned i = 0; i < TRIES; i++) {
        uint32_t bits = GUINT32_TO_LE((g_rand_int(random) & ~fixed) | pattern);
        uint32_t address = ORIGIN + (isa == &thumb_isa ? 2 * (i % 2) : 0);
        struct reading reading;
        isa->decode((const uint8_t *)&bits, sizeof bits, address, &(unsigned){0},
                    &reading.instruction);
        enum flow flow = reading.instruction.flow;
        if (!(traits ? reading.instruction.traits & traits
                     : flow == FLOW_JUMP || flow == FLOW_CALL) ||
            !read_at(isa, (const uint8_t *)&bits, address, &reading))
            continue;
        g_autoptr(GByteArray) code = g_byte_array_new();
        g_autoptr(GByteArray) pool = g_byte_array_new();
        struct assembly out = {
            code, pool,
            .address = ORIGIN + 4 * (uint32_t)g_rand_int_range(random, -(10 << 20), 10 << 20)};
        out.pool_address = out.address + 8 + 4 * (uint32_t)g_rand_int_range(random, 0, 60);
        check(&reading, &out);
        checked++;
    }
    assert_true(checked > 100);
}

static struct reading read_moved(const struct isa *isa, const struct assembly *out, guint offset)
{
    uint8_t bytes[sizeof(uint32_t)] = {0};
    struct reading reading;
    memcpy(bytes, out->code->data + offset, MIN(sizeof bytes, out->code->len - offset));
    if (!read_at(isa, bytes, out->address + offset, &reading))
        STOP("%08x is no instruction", reading.instruction.bits);
    return reading;
}

static bool are_opposite(const char *a, const char *b)
{
    g_autofree char *pair = g_strconcat(a, "/", b, "/", NULL);
    return g_regex_match_simple("^(cbz(r.)/cbnz\\2|cbnz(r.)/cbz\\3)/$", pair, 0, 0) ||
           strstr("beq/bne/beq/ bhs/blo/bhs/ bmi/bpl/bmi/ bvs/bvc/bvs/ bhi/bls/bhi/ bge/blt/bge/ "
                  "bgt/ble/bgt/",
                  pair);
}

static void check_branch(const struct reading *original, struct assembly *out)
{
    const struct instruction *instruction = &original->instruction;
    const struct isa *isa = instruction->isa;
    assert_equal(instruction_target(instruction), original->number);
    isa->put_moved(out, instruction, NULL);
    /* A branch reaches 16 MiB in Thumb and 32 in A32. */
    int64_t beyond = ABS(original->number - out->address) - ((isa == &thumb_isa ? 16 : 32) << 20);
    if (ABS(beyond) > 16)
        assert_equal(out->is_out_of_reach, beyond > 0);
    if (out->is_out_of_reach)
        return;
    struct reading last = read_moved(isa, out, out->code->len - 4);
    assert_equal(last.number, original->number);
    if (out->code->len == 4) {
        assert_string_equal(last.words, original->words);
        return;
    }
    struct reading skip = read_moved(isa, out, 0);
    assert_string_equal(last.words, "b");
    assert_equal(skip.number, assembly_here(out));
    assert_true(are_opposite(skip.words, original->words));
}

TEST(a_moved_branch_keeps_its_target_and_condition_or_is_out_of_reach)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++)
        try_many(sets[i], 0, 0, 0, check_branch);
}

static int64_t address_read_by(const struct reading *load)
{
    return ((load->instruction.address + (load->instruction.isa == &thumb_isa ? 4 : 8)) & ~3U) +
           load->number;
}

static void check_load(const struct reading *original, struct assembly *out)
{
    const struct instruction *instruction = &original->instruction;
    const uint32_t literal[] = {0x01020304, 0x05060708};
    assert_equal(instruction->target, address_read_by(original));
    /* Capstone knows only some forms of this hint. */
    if (g_str_has_prefix(original->words, "pld"))
        return;
    instruction->isa->put_moved(out, instruction, (const uint8_t *)literal);
    struct reading moved = read_moved(instruction->isa, out, 0);
    assert_string_equal(moved.words, original->words);
    assert_equal(address_read_by(&moved), out->pool_address);
    assert_equal(
        out->pool->len,
        g_regex_match_simple("^(ldrd|vldr(..)?d[0-9]|ldc2l?p11)", original->words, 0, 0) ? 8 : 4);
    assert_memory_equal(out->pool->data, literal, instruction->literal_bytes);
}

TEST(a_moved_load_reads_a_copy_of_its_constant)
{
    try_many(&a32_isa, 0xf0000, 0xf0000, LOADS_LITERAL, check_load);
    try_many(&thumb_isa, 0xf, 0xf, LOADS_LITERAL, check_load);
}

static void check_address(const struct reading *original, struct assembly *out)
{
    const struct instruction *instruction = &original->instruction;
    instruction->isa->put_moved(out, instruction, NULL);
    struct reading moved = read_moved(instruction->isa, out, 0);
    g_autofree char *load =
        g_strdup_printf("ldr%.*s [pc", (int)strcspn(original->words + 3, " "), original->words + 3);
    assert_string_equal(moved.words, load);
    assert_equal(address_read_by(&moved), out->pool_address);
    assert_memory_equal(out->pool->data, &(uint32_t){GUINT32_TO_LE(instruction->target)},
                        sizeof(uint32_t));
}

TEST(a_moved_address_is_loaded_into_the_same_register_on_the_same_condition)
{
    try_many(&a32_isa, 0xf0000, 0xf0000, TAKES_ADDRESS, check_address);
    try_many(&thumb_isa, 0xf800, 0xa000, TAKES_ADDRESS, check_address);
}

/* The Thumb instructions "it" to "itttt", and then movs. */
TEST(an_it_block_holds_as_many_instructions_as_its_name_says)
{
    static const uint8_t masks[] = {8, 4, 2, 1};
    for (unsigned length = 1; length <= G_N_ELEMENTS(masks); length++) {
        unsigned block = 0;
        struct instruction instruction;
        thumb_isa.decode((const uint8_t[]){masks[length - 1], 0xbf}, 2, ORIGIN, &block,
                         &instruction);
        for (unsigned i = 1; i <= G_N_ELEMENTS(masks) + 1; i++) {
            thumb_isa.decode((const uint8_t[]){1, 0x20}, 2, ORIGIN + 2 * i, &block, &instruction);
            assert_equal((instruction.traits & IS_IN_BLOCK) != 0, i <= length);
        }
    }
}
