#include "host/elf/libraries.h"

#include "host/elf/probes.h"
#include "host/elf/sources.h"

/* The toolchain's own, by the source file that their debug information names. */
static const struct {
    const char *folder, *library;
} toolchain[] = {
    {"/libm/", "libm"},
    {"/newlib/", "libc"},
    {"/libgloss/", "libc"},
    {"/libgcc/", "libgcc"},
    {"/libstdc++-v3/", "libstdc++"},
};

static const char *unit_name_at(struct image *image, uint64_t address)
{
    Dwarf_Die unit;
    const char *name = image_unit_at(image, address, &unit) ? dwarf_diename(&unit) : NULL;
    return name ? name : "";
}

static bool is_unit_of(struct image *image, const char *unit, const char *symbol)
{
    const struct function_symbol *function = image_function_named(image, symbol);
    return function && *unit && strcmp(unit, unit_name_at(image, function->address)) == 0;
}

/* A firmware may have files of the same names, so each is known by a function. */
static bool is_freertos(struct image *image, const char *unit)
{
    static const char *const symbols[] = {"vTaskStartScheduler",   "vListInsert",
                                          "xQueueGenericSend",     "xQueueSemaphoreTake",
                                          "xTimerCreateTimerTask", "xEventGroupWaitBits",
                                          "xStreamBufferReceive",  "xPortStartScheduler",
                                          "vStartFirstTask",       "pvPortMalloc"};
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        if (is_unit_of(image, unit, symbols[i]))
            return true;
    return false;
}

static bool is_in_agents_folder(struct image *image, const char *unit)
{
    const struct function_symbol *drain = image_function_named(image, "rts_drain");
    g_autofree char *agents =
        drain ? g_path_get_dirname(unit_name_at(image, drain->address)) : NULL;
    g_autofree char *folder = g_path_get_dirname(unit);
    return drain && strcmp(folder, ".") != 0 && strcmp(folder, agents) == 0;
}

/* A function that must have no probes lies apart from the rest of its file. */
static bool is_kernel(struct image *image, uint64_t address)
{
    struct address_range kernel = image_kernel(image);
    bool is_inside = address >= kernel.start && address < kernel.end;
    Dwarf_Die unit;
    Dwarf_Addr range[3];
    if (!is_inside && image_unit_at(image, address, &unit))
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&unit, next, &range[0], &range[1], &range[2])) > 0;)
            is_inside |= range[1] >= kernel.start && range[1] < kernel.end;
    return is_inside;
}

const char *image_library_at(struct image *image, uint64_t address)
{
    const struct function_symbol *function = image_function_at(image, address);
    const char *unit = unit_name_at(image, address);
    if (function && (g_str_has_prefix(function->symbol, "rts_") ||
                     g_str_has_suffix(function->symbol, ".stub") ||
                     g_str_has_prefix(function->symbol, "__cyg_profile_")))
        return AGENT_LIBRARY;
    if (function && function->kind != OWN_CODE)
        return "shared";
    if (image_has_kit(image) && is_unit_of(image, unit, "rts_start"))
        return AGENT_LIBRARY;
    if (image_has_kit(image) && is_freertos(image, unit))
        return KERNEL_LIBRARY;
    if (is_kernel(image, address))
        return is_in_agents_folder(image, unit) ? AGENT_LIBRARY : KERNEL_LIBRARY;
    for (size_t i = 0; i < G_N_ELEMENTS(toolchain); i++)
        if (strstr(unit, toolchain[i].folder))
            return toolchain[i].library;
    return "application";
}
