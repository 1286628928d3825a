/* From 10.0 on, when cores take turns, QEMU compiles the number of the core that translates a block
 * into it, although all cores run that block; and its inline counters then corrupt the code. These
 * stand in for the calls of api.h that this breaks. */
#ifndef PLUGIN_TRUE_CORE_H
#define PLUGIN_TRUE_CORE_H

#include "host/emulate/plugin/api.h"

/* False on a host where the core cannot be found. */
bool true_core_is_known(void);

/* The argument for the next three, which call `callback` with the right core. */
void *true_core_bind(void (*callback)(void), void *argument);
plugin_callback true_core_on_block, true_core_on_instruction;
plugin_access_callback true_core_on_access;

#endif
