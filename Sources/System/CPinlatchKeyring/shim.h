// The kernel's key retention service (keyrings(7)). The C library has no wrappers, and Swift can't call `syscall`.
// Each function returns a negated errno when it fails.
#pragma once

#include <errno.h>
#include <linux/keyctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static inline long pinlatch_keyctl(long operation, long a, long b, long c) {
    long result = syscall(SYS_keyctl, operation, a, b, c, 0L);
    return result < 0 ? -errno : result;
}

// The key is made in the thread's keyring, and shared only once it has its timeout and permissions. A service whose
// session does not link the user's keyring could not set them afterwards.
static inline long pinlatch_keyring_store(const char *name, const void *bytes, size_t count, unsigned seconds) {
    // View, read, search and link, for the user alone. A process that changes user but keeps its session gets none.
    const long permissions = 0x001b0000;
    long key = syscall(SYS_add_key, "user", name, bytes, count, (long)KEY_SPEC_THREAD_KEYRING);
    if (key < 0) return -errno;
    long status = pinlatch_keyctl(KEYCTL_SET_TIMEOUT, key, seconds, 0);
    if (status >= 0) status = pinlatch_keyctl(KEYCTL_SETPERM, key, permissions, 0);
    if (status >= 0) status = pinlatch_keyctl(KEYCTL_LINK, key, KEY_SPEC_USER_KEYRING, 0);
    pinlatch_keyctl(KEYCTL_UNLINK, key, KEY_SPEC_THREAD_KEYRING, 0);
    return status;
}

static inline long pinlatch_keyring_find(const char *name) {
    return pinlatch_keyctl(KEYCTL_SEARCH, KEY_SPEC_USER_KEYRING, (long)"user", (long)name);
}

// Returns the payload's whole size, which may be more than `count`.
static inline long pinlatch_keyring_read(long key, void *out, size_t count) {
    return pinlatch_keyctl(KEYCTL_READ, key, (long)out, (long)count);
}

static inline long pinlatch_keyring_invalidate(long key) { return pinlatch_keyctl(KEYCTL_INVALIDATE, key, 0, 0); }
