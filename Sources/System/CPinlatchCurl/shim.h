// libcurl's, zlib's and epoll's headers, and a typed function for each variadic call that Swift can't import.
#pragma once

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <zlib.h>

#if LIBCURL_VERSION_NUM < 0x075700
#error "Pinlatch needs libcurl 7.87 or later."
#endif

static inline CURLcode pinlatch_set_long(CURL *easy, CURLoption option, long value) {
    return curl_easy_setopt(easy, option, value);
}
static inline CURLcode pinlatch_set_size(CURL *easy, CURLoption option, curl_off_t value) {
    return curl_easy_setopt(easy, option, value);
}
static inline CURLcode pinlatch_set_text(CURL *easy, CURLoption option, const char *value) {
    return curl_easy_setopt(easy, option, value);
}
static inline CURLcode pinlatch_set_pointer(CURL *easy, CURLoption option, void *value) {
    return curl_easy_setopt(easy, option, value);
}

// The two callbacks by which a gate sees each new TLS connection and each request.
static inline int pinlatch_set_gate_callbacks(CURL *easy, void *owner, curl_ssl_ctx_callback context,
                                              curl_prereq_callback request) {
    return !(curl_easy_setopt(easy, CURLOPT_SSL_CTX_FUNCTION, context) ||
             curl_easy_setopt(easy, CURLOPT_SSL_CTX_DATA, owner) ||
             curl_easy_setopt(easy, CURLOPT_PREREQFUNCTION, request) ||
             curl_easy_setopt(easy, CURLOPT_PREREQDATA, owner));
}

// Points every callback of a transfer at one owner.
static inline int pinlatch_set_callbacks(CURL *easy, void *owner, curl_ssl_ctx_callback context,
                                         curl_prereq_callback request, curl_opensocket_callback socket,
                                         curl_read_callback read, curl_seek_callback seek, curl_write_callback header,
                                         curl_write_callback write, curl_debug_callback log) {
    return !(curl_easy_setopt(easy, CURLOPT_DEBUGFUNCTION, log) || curl_easy_setopt(easy, CURLOPT_DEBUGDATA, owner) ||
             curl_easy_setopt(easy, CURLOPT_PRIVATE, owner) ||
             !pinlatch_set_gate_callbacks(easy, owner, context, request) ||
             curl_easy_setopt(easy, CURLOPT_OPENSOCKETFUNCTION, socket) ||
             curl_easy_setopt(easy, CURLOPT_OPENSOCKETDATA, owner) ||
             curl_easy_setopt(easy, CURLOPT_READFUNCTION, read) || curl_easy_setopt(easy, CURLOPT_READDATA, owner) ||
             curl_easy_setopt(easy, CURLOPT_SEEKFUNCTION, seek) || curl_easy_setopt(easy, CURLOPT_SEEKDATA, owner) ||
             curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, header) ||
             curl_easy_setopt(easy, CURLOPT_HEADERDATA, owner) ||
             curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, write) || curl_easy_setopt(easy, CURLOPT_WRITEDATA, owner));
}

static inline int pinlatch_set_closing(CURL *easy, void *owner, curl_closesocket_callback close) {
    return !(curl_easy_setopt(easy, CURLOPT_CLOSESOCKETFUNCTION, close) ||
             curl_easy_setopt(easy, CURLOPT_CLOSESOCKETDATA, owner));
}

static inline long pinlatch_get_long(CURL *easy, CURLINFO info) {
    long value = 0;
    return curl_easy_getinfo(easy, info, &value) == CURLE_OK ? value : 0;
}
static inline curl_off_t pinlatch_get_size(CURL *easy, CURLINFO info) {
    curl_off_t value = 0;
    return curl_easy_getinfo(easy, info, &value) == CURLE_OK ? value : 0;
}
static inline const char *pinlatch_get_text(CURL *easy, CURLINFO info) {
    char *text = NULL;
    return curl_easy_getinfo(easy, info, &text) == CURLE_OK ? text : NULL;
}
static inline void *pinlatch_get_owner(CURL *easy) {
    char *owner = NULL;
    return curl_easy_getinfo(easy, CURLINFO_PRIVATE, &owner) == CURLE_OK ? owner : NULL;
}
static inline void *pinlatch_get_ssl(CURL *easy) {
    struct curl_tlssessioninfo *info = NULL;
    if (curl_easy_getinfo(easy, CURLINFO_TLS_SSL_PTR, &info) != CURLE_OK || info == NULL) return NULL;
    return info->backend == CURLSSLBACKEND_OPENSSL ? info->internals : NULL;
}

static inline CURLMcode pinlatch_multi_set_long(CURLM *multi, CURLMoption option, long value) {
    return curl_multi_setopt(multi, option, value);
}
static inline int pinlatch_multi_set_callbacks(CURLM *multi, void *owner, curl_socket_callback socket,
                                               curl_multi_timer_callback timer) {
    return !(curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, socket) ||
             curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, owner) ||
             curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, timer) ||
             curl_multi_setopt(multi, CURLMOPT_TIMERDATA, owner));
}

static inline int pinlatch_local_port(int socket) {
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    if (getsockname(socket, (struct sockaddr *)&address, &length) != 0) return -1;
    if (address.ss_family == AF_INET) return ntohs(((struct sockaddr_in *)&address)->sin_port);
    return address.ss_family == AF_INET6 ? ntohs(((struct sockaddr_in6 *)&address)->sin6_port) : -1;
}
// poll's own name for this bit needs _GNU_SOURCE.
static inline int pinlatch_is_closed_by_peer(int socket) {
    struct pollfd watched = {socket, EPOLLRDHUP, 0};
    return poll(&watched, 1, 0) > 0;
}

static inline void pinlatch_cork(int socket, int is_on) { setsockopt(socket, IPPROTO_TCP, TCP_CORK, &is_on, sizeof is_on); }
// Sends what a cork holds. libcurl has set this option already.
static inline void pinlatch_push(int socket) { setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)); }

// The bytes that were written to a socket and that its peer has not acknowledged.
static inline int pinlatch_unsent_bytes(int socket) {
    int count = 0;
    return ioctl(socket, SIOCOUTQ, &count) == 0 ? count : 0;
}

static inline int pinlatch_duplicate(int socket) { return fcntl(socket, F_DUPFD_CLOEXEC, 0); }

// glibc declares it only under _GNU_SOURCE.
extern int pinlatch_curl_accept4(int listener, void *address, void *length, int flags) __asm__("accept4");
static inline int pinlatch_accept(int listener) {
    return pinlatch_curl_accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}
static inline struct sockaddr_un pinlatch_unix_address(const char *path) {
    struct sockaddr_un address = {AF_UNIX};
    strncpy(address.sun_path, path, sizeof address.sun_path - 1);
    return address;
}
// The file takes its mode from the socket, so it is never open to others, whatever the umask.
static inline int pinlatch_unix_listen(const char *path) {
    struct sockaddr_un address = pinlatch_unix_address(path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || (fchmod(listener, 0600) == 0 && bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
                         listen(listener, SOMAXCONN) == 0))
        return listener;
    int code = errno;
    close(listener);
    errno = code;
    return -1;
}
// Whether the file is a socket that nobody listens on.
static inline int pinlatch_unix_is_abandoned(const char *path) {
    struct stat file;
    if (lstat(path, &file) != 0 || !S_ISSOCK(file.st_mode)) return 0;
    struct sockaddr_un address = pinlatch_unix_address(path);
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    int is_refused = connect(probe, (struct sockaddr *)&address, sizeof address) != 0 && errno == ECONNREFUSED;
    close(probe);
    return is_refused;
}

static inline int pinlatch_inflate_init(z_stream *stream, int window_bits) { return inflateInit2(stream, window_bits); }

typedef struct {
    int status;
    long read, written;
} pinlatch_inflate_step;
static inline pinlatch_inflate_step pinlatch_inflate(z_stream *stream, const void *in, long in_size, void *out,
                                                     long out_size) {
    stream->next_in = (Bytef *)in;
    stream->avail_in = (uInt)in_size;
    stream->next_out = (Bytef *)out;
    stream->avail_out = (uInt)out_size;
    int status = inflate(stream, Z_NO_FLUSH);
    pinlatch_inflate_step step = {status, in_size - stream->avail_in, out_size - stream->avail_out};
    return step;
}

static inline CURLcode pinlatch_global_init(void) { return curl_global_init(CURL_GLOBAL_DEFAULT); }
static const long pinlatch_http_2_over_tls = CURL_HTTP_VERSION_2TLS;
static const long pinlatch_http_1_1 = CURL_HTTP_VERSION_1_1;
