// Plain libcurl's side of the benchmark: stock options and a pin. Arguments: h1|h2|download URL PIN TASKS EACH SIZE WARM.
#include <curl/curl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static size_t count_bytes(char *bytes, size_t size, size_t count, void *total) {
    (void)bytes;
    *(long *)total += (long)(size * count);
    return size * count;
}

static double seconds(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

// Returns 0 if every byte came.
static int run(CURLM *multi, char **words, long tasks, long each) {
    long requests = tasks * each, received = 0, started = 0, ended = 0;
    long is_http2 = strcmp(words[1], "h2") == 0;
    char pin[80];
    snprintf(pin, sizeof pin, "sha256//%s", words[3]);
    for (; started < tasks; started++) {
        CURL *easy = curl_easy_init();
        curl_easy_setopt(easy, CURLOPT_URL, words[2]);
        curl_easy_setopt(easy, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
        curl_easy_setopt(easy, CURLOPT_PINNEDPUBLICKEY, pin);
        curl_easy_setopt(easy, CURLOPT_HTTP_VERSION, (long)(is_http2 ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_1_1));
        curl_easy_setopt(easy, CURLOPT_PIPEWAIT, is_http2);
        curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, count_bytes);
        curl_easy_setopt(easy, CURLOPT_WRITEDATA, &received);
        curl_multi_add_handle(multi, easy);
    }
    while (ended < requests) {
        int running, queued;
        long ended_before = ended;
        curl_multi_perform(multi, &running);
        for (CURLMsg *message; (message = curl_multi_info_read(multi, &queued)) != NULL; ended++) {
            CURL *easy = message->easy_handle;
            if (message->data.result != CURLE_OK) {
                fprintf(stderr, "%s\n", curl_easy_strerror(message->data.result));
                return 1;
            }
            curl_multi_remove_handle(multi, easy);
            if (started++ < requests) curl_multi_add_handle(multi, easy);
        }
        if (ended == ended_before) curl_multi_poll(multi, NULL, 0, 1000, NULL);
    }
    return received != requests * atol(words[6]);
}

int main(int count, char **words) {
    if (count != 8) return 2;
    curl_global_init(CURL_GLOBAL_DEFAULT);
    CURLM *multi = curl_multi_init();
    // By default the pool shrinks with the number of handles, and would lose the warm connections.
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 64L);
    if (run(multi, words, atol(words[7]), 1) != 0) return 1;
    double start = seconds(CLOCK_MONOTONIC), cpu = seconds(CLOCK_PROCESS_CPUTIME_ID);
    int status = run(multi, words, atol(words[4]), atol(words[5]));
    printf("%.9f %.9f\n", seconds(CLOCK_MONOTONIC) - start, seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    return status;
}
