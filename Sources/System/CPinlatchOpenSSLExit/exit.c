#include <openssl/crypto.h>
#include <openssl/err.h>

// By default OpenSSL frees its tables when the process exits, under the feet of a client's thread that is still closing
// its connections. Only the first call into OpenSSL can turn that off, so it is made when the program is loaded.
__attribute__((constructor)) static void keep_openssl_through_exit(void) {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
    // This makes the error queue's thread key now, next to the key whose destructor frees the queue. glibc clears keys in
    // order, so a queue made by a destructor in between, as when a Foundation thread drops its closure, would be lost.
    ERR_clear_error();
}
