/* The formats are those of the Linux Standard Base, "Exception Frames". */
#include "host/elf/unwind_table.h"

#include <dwarf.h>

#include "protocol/process.h"

enum {
    FROM_HERE = DW_EH_PE_pcrel | DW_EH_PE_sdata4,
    STACK_POINTER = 7,
    RETURN_ADDRESS = 16,
    MINUS_EIGHT = 0x78,
    COUNT_AT = 8,
    ENTRIES_AT = 12,
    ENTRY_BYTES = 8,
    DESCRIPTION_BYTES = 20,
};

static const uint8_t table_start[] = {1, FROM_HERE, DW_EH_PE_udata4,
                                      DW_EH_PE_datarel | DW_EH_PE_sdata4};

#define PUT(rewrite, ...)                                                 \
    g_byte_array_append((rewrite)->stubs, (const uint8_t[]){__VA_ARGS__}, \
                        sizeof(uint8_t[]){__VA_ARGS__})

static uint32_t here(const struct rewrite *rewrite)
{
    return rewrite->address + rewrite->stubs->len;
}

static void put_word(struct rewrite *rewrite, uint32_t word)
{
    g_byte_array_append(rewrite->stubs, (const uint8_t *)&word, sizeof word);
}

static void align(struct rewrite *rewrite)
{
    while (rewrite->stubs->len % sizeof(uint32_t) != 0)
        PUT(rewrite, DW_CFA_nop);
}

/* The personality routine has put the real return address back into its slot. A walk that calls no
 * such routine still finds the site there, and ends. */
static void put_common_entry(struct rewrite *rewrite)
{
    uint32_t personality =
        rewrite->address + read_word(rewrite->stubs->data + STUBS_PERSONALITY * sizeof(uint32_t));
    guint start = rewrite->stubs->len;
    put_word(rewrite, 0);
    put_word(rewrite, 0);
    PUT(rewrite, 1, 'z', 'P', 'R', 0, 1, MINUS_EIGHT, RETURN_ADDRESS, 6, FROM_HERE);
    put_word(rewrite, personality - here(rewrite));
    PUT(rewrite, FROM_HERE, DW_CFA_def_cfa, STACK_POINTER, 0);
    PUT(rewrite, DW_CFA_val_expression, RETURN_ADDRESS, 18, DW_OP_lit8, DW_OP_minus, DW_OP_deref,
        DW_OP_dup, DW_OP_lit8, DW_OP_minus, DW_OP_deref, DW_OP_const8u);
    put_word(rewrite, (uint32_t)X86_64_BEFORE_SITE);
    put_word(rewrite, (uint32_t)(X86_64_BEFORE_SITE >> 32));
    PUT(rewrite, DW_OP_ne, DW_OP_mul);
    align(rewrite);
    uint32_t length = rewrite->stubs->len - start - (uint32_t)sizeof length;
    memcpy(rewrite->stubs->data + start, &length, sizeof length);
}

/* An unwinder looks up the byte before a return address. */
static void put_description(struct rewrite *rewrite, uint32_t common_entry, uint32_t site)
{
    put_word(rewrite, DESCRIPTION_BYTES - sizeof(uint32_t));
    put_word(rewrite, here(rewrite) - common_entry);
    put_word(rewrite, site - 1 - here(rewrite));
    put_word(rewrite, 1);
    put_word(rewrite, 0);
}

static bool is_usual(const GByteArray *file, const GElf_Phdr *old)
{
    return old->p_offset <= file->len && old->p_filesz <= file->len - old->p_offset &&
           old->p_filesz >= ENTRIES_AT &&
           memcmp(file->data + old->p_offset, table_start, sizeof table_start) == 0 &&
           read_word(file->data + old->p_offset + COUNT_AT) <=
               (old->p_filesz - ENTRIES_AT) / ENTRY_BYTES;
}

uint32_t add_unwind_table(struct rewrite *rewrite, const GByteArray *file, const GElf_Phdr *old)
{
    bool has_old = old->p_filesz > 0;
    if (has_old && !is_usual(file, old))
        return 0;
    const uint32_t *sites = (const void *)rewrite->sites->data;
    align(rewrite);
    uint32_t common_entry = here(rewrite);
    put_common_entry(rewrite);
    uint32_t descriptions = here(rewrite);
    for (guint i = 0; i < rewrite->sites->len; i++)
        put_description(rewrite, common_entry, sites[i]);
    put_word(rewrite, 0);

    const uint8_t *old_bytes = has_old ? file->data + old->p_offset : NULL;
    uint32_t old_count = has_old ? read_word(old_bytes + COUNT_AT) : 0;
    uint32_t table = here(rewrite);
    uint32_t shift = (uint32_t)old->p_vaddr - table;
    g_byte_array_append(rewrite->stubs, table_start, sizeof table_start);
    put_word(rewrite, has_old ? read_word(old_bytes + sizeof table_start) + shift
                              : common_entry - here(rewrite));
    put_word(rewrite, old_count + rewrite->sites->len);
    for (size_t at = 0; at < (size_t)old_count * ENTRY_BYTES; at += sizeof(uint32_t))
        put_word(rewrite, read_word(old_bytes + ENTRIES_AT + at) + shift);
    for (guint i = 0; i < rewrite->sites->len; i++) {
        put_word(rewrite, sites[i] - 1 - table);
        put_word(rewrite, descriptions + i * DESCRIPTION_BYTES - table);
    }
    return table - rewrite->address;
}
