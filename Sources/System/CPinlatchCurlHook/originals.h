// Finds the functions that hook.c stands in front of.
#pragma once

#include <curl/curl.h>

#define HOOKED(X)                                                                                                      \
    X(multi_setopt) X(multi_add_handle) X(multi_remove_handle) X(multi_socket_action) X(multi_info_read)               \
    X(multi_cleanup) X(easy_strerror) X(easy_pause) X(easy_cleanup) X(ws_send)

typedef struct {
#define FIELD(name) __typeof__(curl_##name) *name;
    HOOKED(FIELD)
#undef FIELD
} libcurl;

// The libcurl that Pinlatch is linked with.
const libcurl *pinlatch_own_libcurl(void);

// The one that the code at this address is linked with. Debian has a second, on GnuTLS, and its users land here too.
const libcurl *pinlatch_libcurl_of(void *caller);
