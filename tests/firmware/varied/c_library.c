/* Text, sorting, time and memory, through newlib. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <wchar.h>

#include "varied.h"

static int compare(const void *first, const void *second)
{
    return *(const int *)first - *(const int *)second;
}

static void try_sorting(FILE *out)
{
    int *numbers = calloc(10, sizeof *numbers);
    int *more = realloc(numbers, 500 * sizeof *numbers);
    unsigned seed = 5;
    void *tree = NULL;
    for (unsigned i = 0; i < 500; i++)
        more[i] = rand_r(&seed) % 1000;
    qsort(more, 500, sizeof *more, compare);
    for (unsigned i = 0; i < 500; i += 37)
        tsearch(&more[i], &tree, compare);
    fprintf(out, "%d %d %d\n", more[0],
            *(int *)bsearch(&more[77], more, 500, sizeof *more, compare),
            **(int **)tfind(&more[74], &tree, compare));
    free(more);
}

static void try_text(FILE *out, const char *sentence)
{
    char copy[128];
    char *rest;
    strlcpy(copy, sentence, sizeof copy);
    strlcat(copy, " 0x1f -2.5e3", sizeof copy);
    for (char *word = strtok_r(copy, " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        fprintf(out, "%-8s|%5u %d %d %ld %lld %g %g %u %s\n", word, (unsigned)strlen(word),
                strcasecmp(word, "FOX") == 0, strncmp(word, sentence, 3) > 0, strtol(word, NULL, 0),
                strtoll(word, NULL, 36), strtod(word, NULL), strtof(word, NULL),
                (unsigned)(strspn(word, "the") + strcspn(word, "o")),
                strstr(sentence, word) ? strrchr(sentence, word[0]) : strerror(2));
    int number = 0;
    double fraction = 0;
    wchar_t wide[32];
    sscanf("17 apples 0.125", "%d %20s %lf", &number, copy, &fraction);
    mbstowcs(wide, sentence, 31);
    wide[31] = 0;
    fprintf(out, "%d %s %f %ls %u\n", number, copy, fraction, wcschr(wide, L'q'),
            (unsigned)wcslen(wide));
}

static void try_time(FILE *out)
{
    char text[64];
    struct tm parts;
    time_t moment = 1800000000;
    strftime(text, sizeof text, "%A %d %B %Y %H:%M:%S %j %U", gmtime_r(&moment, &parts));
    parts.tm_mday += 400;
    fprintf(out, "%s %lld\n", text, (long long)mktime(&parts));
}

void try_c_library(FILE *out)
{
    static const char *volatile sentence = "the quick brown fox jumps";
    try_sorting(out);
    try_text(out, sentence);
    try_time(out);
}
