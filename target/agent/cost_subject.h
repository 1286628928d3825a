/* Pairs of equal functions, of which only the first has a probe. The agent times both. */
#ifndef RTS_COST_SUBJECT_H
#define RTS_COST_SUBJECT_H

void rts_subject_probed(void);
void rts_subject_plain(void);

/* With arguments and a result, which a compiler has to keep across its probes. */
int rts_subject_probed_sum(int a, int b, int c, int d);
int rts_subject_plain_sum(int a, int b, int c, int d);

#endif
