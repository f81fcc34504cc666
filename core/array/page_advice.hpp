#pragma once

#include <sys/mman.h>

// Advice that older headers do not name. A kernel that lacks it refuses, which only costs time.
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23  // Linux 5.14
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25  // Linux 6.1
#endif
