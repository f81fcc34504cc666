#pragma once

#include <sys/mman.h>

// Flags of madvise that older headers lack. An older kernel refuses them, which only costs time.
#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23  // Linux 5.14
#endif
#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25  // Linux 6.1
#endif
