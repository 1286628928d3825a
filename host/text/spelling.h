/* What a mistyped name may have been. */
#ifndef TEXT_SPELLING_H
#define TEXT_SPELLING_H

#include <glib.h>

/* " (did you mean NAME?)" for the nearest of the names, or "" if none is near. */
char *spelling_hint(const char *typed, const GPtrArray *names);

/* The same, and then "; choose one of" and all the names. */
char *spelling_choices(const char *typed, const GPtrArray *names);

#endif
