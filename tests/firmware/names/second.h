#ifndef SECOND_H
#define SECOND_H

void call_other_helper(void);

#endif
