/* Programs whose output must be the same with and without probes. */
#ifndef VARIED_H
#define VARIED_H

#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

void try_mathematics(FILE *out);
void try_c_library(FILE *out);
void try_control_flow(FILE *out);
void try_cxx(FILE *out);

/* C between two frames of C++. */
int call_back(int (*function)(int), int argument);

#ifdef __cplusplus
}
#endif

#endif
