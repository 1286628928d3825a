/* Does what a debug probe does with an RTT channel, on a file that is the target's RAM: copies its
 * bytes to standard output, and standard input to it.
 *
 *     rtt_poller FILE ADDRESS_OF_ITS_START CHANNEL */
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct ring {
    uint32_t name, buffer, size, written, read, flags;
};

struct control_block {
    char id[16];
    uint32_t up_count, down_count;
    struct ring rings[];
};

int main(int count, char **words)
{
    int file = count == 4 ? open(words[1], O_RDWR) : -1;
    off_t size = lseek(file, 0, SEEK_END);
    char *ram = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (count != 4 || ram == MAP_FAILED)
        return 2;
    unsigned long base = strtoul(words[2], NULL, 0);
    unsigned long channel = strtoul(words[3], NULL, 0);
    volatile struct control_block *block;
    while (!(block = memmem(ram, (size_t)size, "SEGGER RTT", sizeof "SEGGER RTT")))
        usleep(1000);
    volatile struct ring *up = &block->rings[channel];
    volatile struct ring *down = &block->rings[block->up_count + channel];
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    for (;; usleep(200)) {
        for (uint32_t written; up->size > 0 && (written = up->written) != up->read;) {
            uint32_t end = written > up->read ? written : up->size;
            ssize_t sent =
                write(STDOUT_FILENO, ram + (up->buffer - base) + up->read, end - up->read);
            if (sent > 0)
                up->read = (up->read + (uint32_t)sent) % up->size;
        }
        while (down->size > 0 && (down->written + 1) % down->size != down->read) {
            ssize_t got = read(STDIN_FILENO, ram + (down->buffer - base) + down->written, 1);
            if (got == 0)
                return 0;
            if (got < 0)
                break;
            down->written = (down->written + 1) % down->size;
        }
    }
}
