/* Prints the table of records for docs/protocol.md. The lint step checks that the page has it. */
#include <stdio.h>

#include "protocol/records.h"

#define PRINT_FIELD(name, meaning) printf("%s`%s`: %s", count++ ? "<br>" : "", #name, meaning);
#define PRINT_RECORD(NAME, name, type, text, meaning, fields)     \
    count = 0;                                                    \
    printf("| %d | %s | %s | %s | ", type, #NAME, meaning, text); \
    fields puts(" |");

int main(void)
{
    int count;
    puts("| Type | Record | Meaning | Text | Fields |\n|---|---|---|---|---|");
    RTS_RECORDS(PRINT_RECORD, PRINT_FIELD)
    return 0;
}
