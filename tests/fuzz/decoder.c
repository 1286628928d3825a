/* The whole way from a link's bytes into the store. The CRCs are mended first, or no change would
 * get past them. */
#include <sys/mman.h>
#include <unistd.h>

#include "host/daemon/recorder.h"
#include "tests/fuzz/fuzz.h"

static void mend_frames(uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + RTS_BODY_OFFSET + RTS_CRC_BYTES <= size; at++) {
        size_t end = at + RTS_BODY_OFFSET +
                     (size_t)(bytes[at + RTS_SYNC_BYTES] | bytes[at + RTS_SYNC_BYTES + 1] << 8);
        if (bytes[at] == RTS_SYNC_FIRST && bytes[at + 1] == RTS_SYNC_SECOND &&
            end + RTS_CRC_BYTES <= size)
            at += rts_seal_frame(bytes + at, bytes + end, frame_crc32) - 1;
    }
}

static struct link *open_input(const void *descriptor, const struct image *image, GError **error)
{
    (void)image;
    (void)error;
    return link_from_descriptor(*(const int *)descriptor, "input");
}

static void ignore_text(const void *text, size_t size)
{
    (void)text;
    (void)size;
}

static void ignore_run(const struct recording *recording)
{
    (void)recording;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct image *image;
    static const sig_atomic_t never;
    image = image ? image : image_open(getenv("FUZZ_IMAGE"), NULL);
    g_autofree uint8_t *mended = g_memdup2(bytes, size);
    mend_frames(mended, size);
    int input = memfd_create("input", 0);
    if (!image || pwrite(input, mended, size, 0) != (ssize_t)size)
        abort();
    g_autofree char *path = g_strdup_printf("%s/rtscope-fuzz-%d.db", g_get_tmp_dir(), getpid());
    struct store *store = store_open(path, STORE_WRITE, NULL);
    struct recorder_plan plan = {
        {store, image, "run", "input", 0, 0},
        open_input,
        &input,
        -1,
        .should_stop = &never,
        .listener = {ignore_text, ignore_run, ignore_run, NULL},
    };
    recorder_run(&plan, NULL);
    /* No input may make the store fail. */
    if (!store_check(store, NULL))
        abort();
    store_close(store);
    unlink(path);
    return 0;
}
