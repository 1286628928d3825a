#ifndef HOST_VERSION_H
#define HOST_VERSION_H

#define RTSCOPE_VERSION "0.1.0"

#endif
