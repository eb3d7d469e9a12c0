#define _GNU_SOURCE
#include "originals.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static libcurl own;

// Debian marks the symbols of its libcurl on OpenSSL. Other builds have no such mark.
static void *find_own(const char *name) {
    void *function = dlvsym(RTLD_NEXT, name, "CURL_OPENSSL_4");
    if (function == NULL) function = dlsym(RTLD_NEXT, name);
    if (function != NULL) return function;
    fprintf(stderr, "PinlatchURLSession finds no %s in a shared library; link libcurl dynamically\n", name);
    abort();
}

static void find_all_own(void) {
#define FIND(name) own.name = find_own("curl_" #name);
    HOOKED(FIND)
#undef FIND
}

const libcurl *pinlatch_own_libcurl(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_all_own);
    return &own;
}

// One for each program or library that has called. The list only grows, and its libraries stay loaded.
struct user {
    const struct link_map *file;
    const libcurl *uses;
    libcurl other;
    struct user *next;
};

static void find_libcurl(struct user *user) {
    user->uses = pinlatch_own_libcurl();
    // The program itself has no name.
    void *file = user->file->l_name[0] == 0 ? NULL : dlopen(user->file->l_name, RTLD_LAZY | RTLD_NOLOAD);
    // A function that is not hooked shows which libcurl the file depends on.
    void *landmark = file == NULL ? NULL : dlsym(file, "curl_multi_init");
    Dl_info place;
    if (landmark == NULL || !dladdr(landmark, &place)) return;
    void *library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (library == NULL) return;
#define FIND(name) user->other.name = dlsym(library, "curl_" #name);
    HOOKED(FIND)
#undef FIND
    if (user->other.multi_add_handle != own.multi_add_handle) user->uses = &user->other;
}

const libcurl *pinlatch_libcurl_of(void *caller) {
    static _Atomic(struct user *) users;
    struct dl_find_object found;
    if (_dl_find_object(caller, &found) != 0) return pinlatch_own_libcurl();
    for (struct user *user = users; user != NULL; user = user->next) {
        if (user->file == found.dlfo_link_map) return user->uses;
    }
    struct user *user = calloc(1, sizeof *user);
    if (user == NULL) abort();
    user->file = found.dlfo_link_map;
    find_libcurl(user);
    user->next = users;
    while (!atomic_compare_exchange_weak(&users, &user->next, user)) {}
    return user->uses;
}
