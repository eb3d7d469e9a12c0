// The least that a client on libcurl can cost: epoll, handles that are set up once, and no verification of the server.
// Arguments: h1|h2|download URL PIN TASKS EACH SIZE WARM. The pin is not used.
#include <curl/curl.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

struct task {
    CURL *easy;
    long received;
};

static CURLM *multi;
static int poller;
// When libcurl next wants to be called, on the monotonic clock, or negative for never.
static double deadline = -1;

static void fail(const char *reason) {
    fprintf(stderr, "%s\n", reason);
    exit(1);
}

static double seconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static size_t count_bytes(char *bytes, size_t size, size_t count, void *task) {
    ((struct task *)task)->received += (long)(size * count);
    return size * count;
}

static int watch(CURL *easy, curl_socket_t socket, int what, void *unused, void *is_watched) {
    if (what == CURL_POLL_REMOVE) {
        epoll_ctl(poller, EPOLL_CTL_DEL, socket, NULL);
        return 0;
    }
    struct epoll_event event = {
        .events = (what & CURL_POLL_IN ? EPOLLIN : 0) | (what & CURL_POLL_OUT ? EPOLLOUT : 0), .data.fd = socket};
    if (epoll_ctl(poller, is_watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD, socket, &event) != 0) fail(strerror(errno));
    curl_multi_assign(multi, socket, &poller);
    return 0;
}

static int set_timer(CURLM *unused, long milliseconds, void *context) {
    deadline = milliseconds < 0 ? -1 : seconds(CLOCK_MONOTONIC) + (double)milliseconds / 1e3;
    return 0;
}

static void act(curl_socket_t socket, int events) {
    int running;
    CURLMcode code = curl_multi_socket_action(multi, socket, events, &running);
    if (code != CURLM_OK) fail(curl_multi_strerror(code));
}

static void advance(void) {
    double left = deadline < 0 ? 1 : deadline - seconds(CLOCK_MONOTONIC);
    if (left <= 0) {
        deadline = -1;
        act(CURL_SOCKET_TIMEOUT, 0);
        return;
    }
    struct epoll_event ready[64];
    int count = epoll_wait(poller, ready, 64, (int)(left * 1e3) + 1);
    if (count == 0) act(CURL_SOCKET_TIMEOUT, 0);
    for (int index = 0; index < count; index++) {
        unsigned events = ready[index].events;
        act(ready[index].data.fd, (events & (EPOLLIN | EPOLLHUP) ? CURL_CSELECT_IN : 0) |
                                      (events & EPOLLOUT ? CURL_CSELECT_OUT : 0) |
                                      (events & EPOLLERR ? CURL_CSELECT_ERR : 0));
    }
}

static void set_up(struct task *task, const char *url, long is_http2) {
    CURL *easy = task->easy = curl_easy_init();
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
    curl_easy_setopt(easy, CURLOPT_CAINFO, NULL);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
    // Pinlatch never resumes a session.
    curl_easy_setopt(easy, CURLOPT_SSL_SESSIONID_CACHE, 0L);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PROXY, "");
    curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)(is_http2 ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_1_1));
    curl_easy_setopt(easy, CURLOPT_PIPEWAIT, is_http2);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, count_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, task);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, task);
}

// Each reply is checked, so that a fast failure can't pass for speed.
static void check(CURLMsg *message, long size) {
    if (message->data.result != CURLE_OK) fail(curl_easy_strerror(message->data.result));
    struct task *task;
    long status;
    curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, (char **)&task);
    curl_easy_getinfo(message->easy_handle, CURLINFO_RESPONSE_CODE, &status);
    if (status != 200 || task->received != size) {
        fprintf(stderr, "status %ld, %ld bytes\n", status, task->received);
        exit(1);
    }
    task->received = 0;
}

static void run(struct task *tasks, long count, long each, long size) {
    long requests = count * each, started = 0, ended = 0;
    for (; started < count; started++) curl_multi_add_handle(multi, tasks[started].easy);
    while (ended < requests) {
        advance();
        int queued;
        for (CURLMsg *message; (message = curl_multi_info_read(multi, &queued)) != NULL; ended++) {
            CURL *easy = message->easy_handle;
            check(message, size);
            curl_multi_remove_handle(multi, easy);
            if (started++ < requests) curl_multi_add_handle(multi, easy);
        }
    }
}

int main(int count, char **words) {
    if (count != 8) fail("usage: floor h1|h2|download URL PIN TASKS EACH SIZE WARM");
    long timed = atol(words[4]), each = atol(words[5]), size = atol(words[6]), warm = atol(words[7]);
    if (timed < 1 || each < 1 || warm < 0) fail("TASKS and EACH must be at least 1, and WARM at least 0");
    curl_global_init(CURL_GLOBAL_DEFAULT);
    poller = epoll_create1(EPOLL_CLOEXEC);
    multi = curl_multi_init();
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    // By default the pool shrinks with the number of handles, and would lose the warm connections.
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 64L);

    long most = timed > warm ? timed : warm;
    struct task *tasks = calloc((size_t)most, sizeof *tasks);
    if (tasks == NULL) fail(strerror(errno));
    for (long index = 0; index < most; index++) set_up(&tasks[index], words[2], strcmp(words[1], "h2") == 0);

    run(tasks, warm, 1, size);
    double start = seconds(CLOCK_MONOTONIC), cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);
    run(tasks, timed, each, size);
    printf("%.9f %.9f\n", seconds(CLOCK_MONOTONIC) - start, seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    return 0;
}
