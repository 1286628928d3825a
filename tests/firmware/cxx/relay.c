/* A frame of C between a throw and its catch. */
int relay(int (*function)(int), int argument);

__attribute__((noipa)) int relay(int (*function)(int), int argument)
{
    return function(argument) + 1;
}
