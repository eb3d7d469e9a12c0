#define _GNU_SOURCE
#include "hook.h"

#include <limits.h>
#include <pthread.h>
#include <search.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "originals.h"

#undef curl_multi_setopt
#define EXPORTED __attribute__((visibility("default"), used, noinline))
#define CALLERS_LIBCURL pinlatch_libcurl_of(__builtin_return_address(0))

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic(const pinlatch_hooks *) installed;

void pinlatch_hooks_install(pinlatch_hooks hooks) {
    static pinlatch_hooks kept;
    pthread_mutex_lock(&lock);
    if (installed == NULL) {
        kept = hooks;
        installed = &kept;
    }
    pthread_mutex_unlock(&lock);
}

// Another libcurl's handles are never looked into.
static const pinlatch_hooks *hooks_for(const libcurl *curl) { return curl == pinlatch_own_libcurl() ? installed : NULL; }

// MARK: Options

// libcurl has no call that reads an option, and a session may be older than the hooks, so these are always noted.
struct record {
    CURLM *multi;
    pinlatch_timer timer;
    long host_limit;
};
static void *records;
static _Thread_local CURLM *newest_multi;

static int compare(const void *left, const void *right) {
    CURLM *a = ((const struct record *)left)->multi, *b = ((const struct record *)right)->multi;
    return (a > b) - (a < b);
}

// Call it with the lock held.
static struct record *find(CURLM *multi) {
    struct record **node = tfind(&(struct record){.multi = multi}, &records, compare);
    return node == NULL ? NULL : *node;
}

static bool note(CURLM *multi, CURLMoption option, void *value) {
    pthread_mutex_lock(&lock);
    struct record *record = find(multi);
    if (record == NULL && (record = calloc(1, sizeof *record)) != NULL) {
        record->multi = multi;
        if (tsearch(record, &records, compare) == NULL) {
            free(record);
            record = NULL;
        }
    }
    if (record != NULL && option == CURLMOPT_TIMERDATA) record->timer.data = value;
    if (record != NULL && option == CURLMOPT_TIMERFUNCTION) record->timer.function = (curl_multi_timer_callback)value;
    if (record != NULL && option == CURLMOPT_MAX_HOST_CONNECTIONS) record->host_limit = (long)value;
    pthread_mutex_unlock(&lock);
    newest_multi = multi;
    return record != NULL;
}

pinlatch_timer pinlatch_timer_of(CURLM *multi) {
    pthread_mutex_lock(&lock);
    struct record *record = find(multi);
    pinlatch_timer timer = record == NULL ? (pinlatch_timer){NULL, NULL} : record->timer;
    pthread_mutex_unlock(&lock);
    return timer;
}

void pinlatch_allow_more_connections(CURLM *multi, long count) {
    pthread_mutex_lock(&lock);
    struct record *record = find(multi);
    long limit = record == NULL ? 0 : record->host_limit;
    pthread_mutex_unlock(&lock);
    if (limit > 0 && limit < LONG_MAX - count) {
        pinlatch_own_libcurl()->multi_setopt(multi, CURLMOPT_MAX_HOST_CONNECTIONS, limit + count);
    }
}

CURLM *pinlatch_take_newest_multi(void) {
    CURLM *multi = newest_multi;
    newest_multi = NULL;
    return multi;
}

EXPORTED CURLMcode curl_multi_setopt(CURLM *multi, CURLMoption option, ...) {
    const libcurl *curl = CALLERS_LIBCURL;
    va_list arguments;
    va_start(arguments, option);
    CURLMcode code;
    // An option's number gives the type of its value.
    if (option < CURLOPTTYPE_OBJECTPOINT) {
        long value = va_arg(arguments, long);
        code = curl->multi_setopt(multi, option, value);
        if (option == CURLMOPT_MAX_HOST_CONNECTIONS && curl == pinlatch_own_libcurl()) note(multi, option, (void *)value);
    } else if (option >= CURLOPTTYPE_OFF_T && option < CURLOPTTYPE_BLOB) {
        code = curl->multi_setopt(multi, option, va_arg(arguments, curl_off_t));
    } else {
        void *value = va_arg(arguments, void *);
        code = curl->multi_setopt(multi, option, value);
        bool is_timer = option == CURLMOPT_TIMERFUNCTION || option == CURLMOPT_TIMERDATA;
        if (code == CURLM_OK && is_timer && curl == pinlatch_own_libcurl() && !note(multi, option, value)) {
            code = CURLM_OUT_OF_MEMORY;
        }
    }
    va_end(arguments);
    return code;
}

EXPORTED CURLMcode curl_multi_cleanup(CURLM *multi) {
    const libcurl *curl = CALLERS_LIBCURL;
    const pinlatch_hooks *hooks = hooks_for(curl);
    if (hooks != NULL && multi != NULL) hooks->will_free_multi(multi);
    pthread_mutex_lock(&lock);
    struct record *record = find(multi);
    if (record != NULL) tdelete(record, &records, compare);
    pthread_mutex_unlock(&lock);
    free(record);
    return curl->multi_cleanup(multi);
}

// MARK: A transfer's life

EXPORTED CURLMcode curl_multi_add_handle(CURLM *multi, CURL *easy) {
    const libcurl *curl = CALLERS_LIBCURL;
    const pinlatch_hooks *hooks = hooks_for(curl);
    return hooks != NULL && multi && easy && hooks->add(multi, easy) ? CURLM_OK : curl->multi_add_handle(multi, easy);
}

EXPORTED CURLMcode curl_multi_remove_handle(CURLM *multi, CURL *easy) {
    const libcurl *curl = CALLERS_LIBCURL;
    const pinlatch_hooks *hooks = hooks_for(curl);
    if (hooks != NULL && multi && easy && hooks->remove(multi, easy)) return CURLM_OK;
    return curl->multi_remove_handle(multi, easy);
}

EXPORTED CURLMcode curl_multi_socket_action(CURLM *multi, curl_socket_t socket, int events, int *running) {
    const libcurl *curl = CALLERS_LIBCURL;
    const pinlatch_hooks *hooks = hooks_for(curl);
    if (hooks != NULL && multi != NULL) hooks->will_move_bytes(multi);
    return curl->multi_socket_action(multi, socket, events, running);
}

// A WebSocket's messages go out here, and not through the multi handle.
EXPORTED CURLcode curl_ws_send(CURL *easy, const void *bytes, size_t count, size_t *sent, curl_off_t frame_size,
                               unsigned int flags) {
    const libcurl *curl = CALLERS_LIBCURL;
    const pinlatch_hooks *hooks = hooks_for(curl);
    if (hooks == NULL || easy == NULL || !hooks->objects(easy)) {
        return curl->ws_send(easy, bytes, count, sent, frame_size, flags);
    }
    if (sent != NULL) *sent = 0;
    return CURLE_SEND_ERROR;
}

// Foundation traps if this fails, as it does for a transfer that has been stopped behind its back.
EXPORTED CURLcode curl_easy_pause(CURL *easy, int directions) {
    const libcurl *curl = CALLERS_LIBCURL;
    const pinlatch_hooks *hooks = hooks_for(curl);
    CURLcode code = curl->easy_pause(easy, directions);
    return code == CURLE_BAD_FUNCTION_ARGUMENT && hooks != NULL && easy && hooks->knows(easy) ? CURLE_OK : code;
}

EXPORTED void curl_easy_cleanup(CURL *easy) {
    const libcurl *curl = CALLERS_LIBCURL;
    const pinlatch_hooks *hooks = hooks_for(curl);
    (hooks != NULL && easy != NULL ? hooks->free_easy : curl->easy_cleanup)(easy);
}

// MARK: Endings

// Foundation reads endings until there is none, and asks for the description of each before it reads the next.
static _Thread_local pinlatch_ending last_ending;

EXPORTED CURLMsg *curl_multi_info_read(CURLM *multi, int *remaining) {
    static _Thread_local CURLMsg message;
    const libcurl *curl = CALLERS_LIBCURL;
    const pinlatch_hooks *hooks = hooks_for(curl);
    last_ending.description = NULL;
    if (hooks == NULL || multi == NULL || !hooks->next_ending(multi, &last_ending)) {
        return curl->multi_info_read(multi, remaining);
    }
    *remaining = 0;
    message = (CURLMsg){.msg = CURLMSG_DONE, .easy_handle = last_ending.easy, .data.result = last_ending.code};
    return last_ending.easy == NULL ? NULL : &message;
}

EXPORTED const char *curl_easy_strerror(CURLcode code) {
    const char *description = code == last_ending.code ? last_ending.description : NULL;
    last_ending.description = NULL;
    return description != NULL ? description : CALLERS_LIBCURL->easy_strerror(code);
}

// MARK: libcurl's own

CURLMcode pinlatch_libcurl_add(CURLM *multi, CURL *easy) { return pinlatch_own_libcurl()->multi_add_handle(multi, easy); }

CURLMcode pinlatch_libcurl_remove(CURLM *multi, CURL *easy) {
    return pinlatch_own_libcurl()->multi_remove_handle(multi, easy);
}

pinlatch_ending pinlatch_libcurl_next_ending(CURLM *multi) {
    int remaining;
    CURLMsg *message;
    do message = pinlatch_own_libcurl()->multi_info_read(multi, &remaining);
    while (message != NULL && message->msg != CURLMSG_DONE);
    if (message == NULL) return (pinlatch_ending){NULL, CURLE_OK, NULL};
    return (pinlatch_ending){message->easy_handle, message->data.result, NULL};
}

void pinlatch_libcurl_free_easy(CURL *easy) { pinlatch_own_libcurl()->easy_cleanup(easy); }
