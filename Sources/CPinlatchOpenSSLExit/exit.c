#include <openssl/crypto.h>

// By default OpenSSL frees its tables when the process exits, under the feet of a client's thread that is still closing
// its connections. Only the first call into OpenSSL can turn that off, so it is made when the program is loaded.
__attribute__((constructor)) static void keep_openssl_through_exit(void) {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}
