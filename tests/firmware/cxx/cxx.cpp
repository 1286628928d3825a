/* Constructors, local statics and exceptions, on several threads. */
#include <stdexcept>
#include <string>

#include "../scenario.h"

extern "C" int relay(int (*function)(int), int argument);

namespace motor
{
struct Counter {
    int value;
    explicit Counter(int start) : value(start)
    {
        SPIN(3000000);
    }
};

Counter global(41);

WHOLE int step(int speed)
{
    if (speed % 2)
        throw std::runtime_error(std::to_string(speed));
    return speed;
}

WHOLE float step(float speed)
{
    return speed * 2;
}

WHOLE int drive(int speed)
{
    return relay(step, speed);
}
} // namespace motor

WHOLE static void after_catch()
{
    __asm__ volatile("nop\n\tnop");
}

WHOLE static void throw_and_catch(void *number)
{
    static motor::Counter once(++motor::global.value);
    assert(once.value == 42);
    for (int i = 0; i < 100; i++) {
        int speed = i + 1000 * reinterpret_cast<int>(number);
        try {
            try {
                assert(motor::drive(speed) == speed + 1);
            } catch (const std::exception &) {
                reef_yield();
                throw;
            }
        } catch (const std::runtime_error &error) {
            assert(error.what() == std::to_string(speed));
            after_catch();
        }
    }
}

int main()
{
    run_threads(throw_and_catch, 6, false);
    return motor::step(1.0F) == 2 ? 0 : 1;
}
