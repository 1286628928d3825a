#ifndef SUBJECT_H
#define SUBJECT_H

void probed_subject(void);

/* From the recorder under test. */
void recorder_start(void);
void recorder_switch(void);

#endif
