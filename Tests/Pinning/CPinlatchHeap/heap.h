// Swift's Glibc module leaves this header out.
#include <malloc.h>

/// Hands free pages back to the kernel, and returns the number of bytes that are allocated.
static inline long pinlatch_trim_and_measure_heap(void) {
    malloc_trim(0);
    struct mallinfo2 arenas = mallinfo2();
    return (long)(arenas.uordblks + arenas.hblkhd);
}
