/* One cell of a row, on its way into the store or out to a report. */
#ifndef STORE_VALUE_H
#define STORE_VALUE_H

#include <stddef.h>
#include <stdint.h>

enum value_type {
    VALUE_NULL,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_TEXT,
    VALUE_BLOB,
};

/* It owns nothing. */
struct value {
    enum value_type type;
    union {
        int64_t integer;
        double real;
        const char *text;
        const void *bytes;
    };
    size_t size;
};

#define NULL_VALUE ((struct value){VALUE_NULL, .integer = 0})
#define INTEGER(number) ((struct value){VALUE_INTEGER, .integer = (int64_t)(number)})
#define INTEGER_IF(condition, number) ((condition) ? INTEGER(number) : NULL_VALUE)
#define REAL(number) ((struct value){VALUE_REAL, .real = (number)})
#define BLOB(start, length) ((struct value){VALUE_BLOB, .bytes = (start), .size = (length)})

static inline struct value text_value(const char *text)
{
    return text ? (struct value){VALUE_TEXT, .text = text} : NULL_VALUE;
}

#endif
