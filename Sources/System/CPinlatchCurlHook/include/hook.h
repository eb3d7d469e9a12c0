// Definitions of a few of libcurl's functions, which the linker prefers to libcurl's own. Until hooks are installed, each
// only passes its call on.
#pragma once

#include <stdbool.h>

// Not <curl/curl.h>: Swift loses its names if two modules hold it.
#include "../../CPinlatchCurl/shim.h"

// A transfer that has ended. With a description, curl_easy_strerror gives that for its code.
typedef struct {
    CURL *_Nullable easy;
    CURLcode code;
    const char *_Nullable description;
} pinlatch_ending;

// Those that return false leave the call to libcurl.
typedef struct {
    bool (*_Nonnull add)(CURLM *_Nonnull, CURL *_Nonnull);
    bool (*_Nonnull remove)(CURLM *_Nonnull, CURL *_Nonnull);
    bool (*_Nonnull next_ending)(CURLM *_Nonnull, pinlatch_ending *_Nonnull);
    void (*_Nonnull will_move_bytes)(CURLM *_Nonnull);
    bool (*_Nonnull knows)(CURL *_Nonnull);
    bool (*_Nonnull objects)(CURL *_Nonnull);
    void (*_Nonnull free_easy)(CURL *_Nonnull);
    void (*_Nonnull will_free_multi)(CURLM *_Nonnull);
} pinlatch_hooks;

// The first call counts.
void pinlatch_hooks_install(pinlatch_hooks hooks);

// How a multi handle's owner is asked to call libcurl. Its function also tells whose handle it is.
typedef struct {
    curl_multi_timer_callback _Nullable function;
    void *_Nullable data;
} pinlatch_timer;

pinlatch_timer pinlatch_timer_of(CURLM *_Nonnull multi);

// Raises the limit of connections to a host, if the owner has set one, by this much over the owner's.
void pinlatch_allow_more_connections(CURLM *_Nonnull multi, long count);

// The multi handle that this thread last gave a timer, which is then forgotten.
CURLM *_Nullable pinlatch_take_newest_multi(void);

// libcurl's own functions.
CURLMcode pinlatch_libcurl_add(CURLM *_Nonnull multi, CURL *_Nonnull easy);
CURLMcode pinlatch_libcurl_remove(CURLM *_Nonnull multi, CURL *_Nonnull easy);
pinlatch_ending pinlatch_libcurl_next_ending(CURLM *_Nonnull multi);
void pinlatch_libcurl_free_easy(CURL *_Nonnull easy);
