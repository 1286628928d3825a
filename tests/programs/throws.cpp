/* Exceptions through probed calls: from the program, from a library, and out of a thread. */
#include <pthread.h>

#include <stdexcept>
#include <vector>

#include "program.h"

namespace motor
{

struct Guard {
    WHOLE ~Guard()
    {
        released++;
    }
    static int released;
};

int Guard::released;

WHOLE void fail(int how)
{
    if (how == 0)
        throw std::runtime_error("stalled");
    if (how == 1)
        std::vector<int>().at(3) = 0;
    pthread_exit(nullptr);
}

WHOLE void pass_on(int how)
{
    fail(how);
}

WHOLE void guarded(int how, int depth)
{
    Guard guard;
    if (depth > 0)
        guarded(how, depth - 1);
    else
        pass_on(how);
}

WHOLE void rethrow(int how)
{
    try {
        guarded(how, 2);
    } catch (const std::logic_error &) {
        throw;
    }
}

WHOLE void recover()
{
    WORK();
}

WHOLE void *leave(void *)
{
    guarded(2, 2);
    return nullptr;
}

} // namespace motor

int main()
{
    size_t letters = 0;
    for (int i = 0; i < 100; i++) {
        try {
            motor::rethrow(i % 2);
        } catch (const std::exception &failure) {
            letters += strlen(failure.what());
            motor::recover();
        }
    }
    pthread_t thread;
    pthread_create(&thread, nullptr, motor::leave, nullptr);
    pthread_join(thread, nullptr);
    printf("%zu %d\n", letters, motor::Guard::released);
    return 0;
}
