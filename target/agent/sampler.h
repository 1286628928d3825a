/* Samples where each core is, from an interrupt that only the agent masks. */
#ifndef RTS_SAMPLER_H
#define RTS_SAMPLER_H

#include "notes.h"

/* As in SETUP. */
extern _Atomic uint32_t rts_sample_rate;

/* Core 0, at its start. */
void rts_sampler_start(void);

/* False if that is past the limit, or sampling is not built in. UINT32_MAX is the default rate. */
bool rts_sampler_set_rate(uint32_t rate);

/* Starts or stops this core's source to suit the rate. */
void rts_sampler_follow(void);
void rts_sampler_stop(void);

/* The source's interrupt. It needs the first three members of the place. */
void rts_sampler_interrupt(struct rts_place *place);

#endif
