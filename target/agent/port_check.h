/* What only the target can find out about its port, for rtscope selftest. */
#ifndef RTS_PORT_CHECK_H
#define RTS_PORT_CHECK_H

#include "ring.h"

/* The first core, at its start; and every core at these moments. */
void rts_port_check_start(void);
void rts_port_check_tick(const struct rts_core *core);
void rts_port_check_drain(const struct rts_core *core);
void rts_port_check_stray_exit(const struct rts_core *core);

uint8_t *rts_port_check_put(uint8_t *out);

#endif
