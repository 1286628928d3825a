/* All that reads an ELF file: a damaged one gives an error, never a crash. */
#include <sys/mman.h>
#include <unistd.h>

#include "host/elf/sources.h"
#include "host/instrument/stack_depth.h"
#include "host/instrument/stubs.h"
#include "tests/fuzz/fuzz.h"

static void instrument(struct program *program)
{
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    struct verdict *verdicts = choose_probes(program, &(struct choice){none, none}, NULL);
    g_autofree char *path = g_strdup_printf("%s/rtscope-fuzz-%d", g_get_tmp_dir(), getpid());
    write_probed_image(program, verdicts, path, NULL);
    unlink(path);
    verdicts_free(verdicts, program->routine_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    int file = memfd_create("elf", 0);
    if (write(file, bytes, size) != (ssize_t)size)
        abort();
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    g_autoptr(Image) image = image_open(path, NULL);
    close(file);
    g_autoptr(Program) program = image ? program_read(image, NULL) : NULL;
    if (!program)
        return 0;
    image_source_of(image, program->routines[0].address);
    g_free(find_stack_depths(program));
    if (check_instrumentable(program, NULL))
        instrument(program);
    return 0;
}
