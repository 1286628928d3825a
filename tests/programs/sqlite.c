/* Gives SQLite some work that is the same on every run. */
#include <sqlite3.h>
#include <stdio.h>

#ifndef ROWS
#define ROWS 1500
#endif
#define TEXT(number) #number
#define NUMBER(macro) TEXT(macro)

static int print_row(void *unused, int count, char **values, char **names)
{
    (void)unused;
    for (int i = 0; i < count; i++)
        printf("%s=%s%c", names[i], values[i] ? values[i] : "null", i + 1 < count ? ' ' : '\n');
    return 0;
}

int main(void)
{
    sqlite3 *store;
    char *failure = NULL;
    sqlite3_open(":memory:", &store);
    sqlite3_exec(
        store,
        "CREATE TABLE parts (id INTEGER PRIMARY KEY, name TEXT, mass REAL);"
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < " NUMBER(
            ROWS) ")"
                  " INSERT INTO parts SELECT i, printf('part %d', i * 7919 % 101), i * 0.37 FROM n;"
                  "CREATE INDEX names ON parts (name);"
                  "SELECT name, count(*), avg(mass), rank() OVER (ORDER BY sum(mass)) FROM parts"
                  " GROUP BY name ORDER BY 3 DESC LIMIT 5;"
                  "SELECT json_group_array(id) FROM parts WHERE name LIKE '%99' AND id % 2;"
                  "UPDATE parts SET mass = mass * 2 WHERE id IN (SELECT id / 3 FROM parts);"
                  "SELECT total(mass), date('2001-02-03', '+1000 days') FROM parts;"
                  "SELECT * FROM nowhere",
        print_row, NULL, &failure);
    puts(failure);
    sqlite3_free(failure);
    return sqlite3_close(store);
}
