// Locks that belong to an open file, and not to its process. Swift can't pass fcntl a `struct flock` by that name.
#pragma once

#include <fcntl.h>
#include <stdint.h>

// F_OFD_GETLK and F_OFD_SETLK, which glibc names only under _GNU_SOURCE.
enum { pinlatch_get_lock = 36, pinlatch_set_lock = 37 };

static inline int pinlatch_lock_bytes(int file, int type, int64_t start, int64_t count) {
    struct flock range = {.l_type = (short)type, .l_whence = SEEK_SET, .l_start = start, .l_len = count};
    return fcntl(file, pinlatch_set_lock, &range);
}

// Whether another open file has a lock in the range.
static inline int pinlatch_is_locked(int file, int64_t start, int64_t count) {
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = start, .l_len = count};
    return fcntl(file, pinlatch_get_lock, &range) == 0 && range.l_type != F_UNLCK;
}
