// Preloaded into the consumer, as a library that is linked with Debian's libcurl on GnuTLS.
#define _GNU_SOURCE
#include <curl/curl.h>
#include <dlfcn.h>
#include <stdio.h>

#ifdef STAND_IN
// Makes the program's own libcurl look like that one.
curl_version_info_data *curl_version_info(CURLversion age) {
    static curl_version_info_data info;
    info = *((curl_version_info_data *(*)(CURLversion))dlsym(RTLD_NEXT, "curl_version_info"))(age);
    info.ssl_version = "GnuTLS/3.7.9";
    return &info;
}
#else
__attribute__((constructor)) static void say_who_answers(void) {
    Dl_info place;
    if (dladdr(curl_easy_strerror(CURLE_OK), &place)) printf("answered by %s\n", place.dli_fname);
}
#endif
