// Headers and macros that only the test kit's certificate authorities and servers need.
#pragma once

#include <string.h>

#include "shim.h"

#include <openssl/conf.h>
#include <sys/eventfd.h>

static inline int pinlatch_push_general_name(GENERAL_NAMES *names, GENERAL_NAME *name) {
    return sk_GENERAL_NAME_push(names, name);
}

static inline long pinlatch_serve_versions(SSL_CTX *context, int lowest, int highest) {
    return SSL_CTX_set_min_proto_version(context, lowest) && SSL_CTX_set_max_proto_version(context, highest);
}

// Whatever the machine's configuration says: weak keys and suites load, and no chain is completed from a store.
static inline long pinlatch_serve_as_told(SSL_CTX *context) {
    SSL_CTX_set_security_level(context, 0);
    SSL_CTX_clear_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_options(context, SSL_OP_NO_SESSION_RESUMPTION_ON_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_dh_auto(context, 1);
    return SSL_CTX_set1_sigalgs_list(
        context,
        "ECDSA+SHA256:ECDSA+SHA384:ECDSA+SHA512:ed25519:ed448:"
        "rsa_pss_pss_sha256:rsa_pss_pss_sha384:rsa_pss_pss_sha512:"
        "rsa_pss_rsae_sha256:rsa_pss_rsae_sha384:rsa_pss_rsae_sha512:"
        "RSA+SHA256:RSA+SHA384:RSA+SHA512:DSA+SHA256:ECDSA+SHA1:RSA+SHA1:DSA+SHA1");
}

static inline long pinlatch_serve_chain_certificate(SSL *ssl, X509 *certificate) {
    return SSL_add1_chain_cert(ssl, certificate);
}

static inline long pinlatch_relay_server_name(SSL *ssl, const char *name) {
    return SSL_set_tlsext_host_name(ssl, name);
}

static inline int pinlatch_peer_declined_renegotiation(void) {
    return ERR_GET_LIB(ERR_peek_error()) == ERR_LIB_SSL && ERR_GET_REASON(ERR_peek_error()) == SSL_R_NO_RENEGOTIATION;
}

// glibc declares these only under _GNU_SOURCE. Including <sys/socket.h> here would hide its names from Glibc.
extern int pinlatch_accept4(int listener, void *address, void *length, int flags) __asm__("accept4");
extern int pinlatch_dup3(int from, int to, int flags) __asm__("dup3");

static inline int pinlatch_prefer_http2(SSL *ssl, const unsigned char **chosen, unsigned char *length,
                                        const unsigned char *offered, unsigned offered_length, void *unused) {
    static const unsigned char served[] = "\x02h2\x08http/1.1";
    int status =
        SSL_select_next_proto((unsigned char **)chosen, length, served, sizeof served - 1, offered, offered_length);
    return status == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

static inline int pinlatch_insist_on_protocols(SSL *ssl, const unsigned char **chosen, unsigned char *length,
                                               const unsigned char *offered, unsigned offered_length, void *served) {
    int status = SSL_select_next_proto((unsigned char **)chosen, length, served, strlen(served), offered, offered_length);
    return status == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

// `served` is a list as ALPN writes it, then a NUL. It must outlive the context's connections.
static inline void pinlatch_serve_protocols(SSL_CTX *context, char *served) {
    SSL_CTX_set_alpn_select_cb(context, pinlatch_insist_on_protocols, served);
}

static inline void pinlatch_serve_http2(SSL_CTX *context) {
    SSL_CTX_set_alpn_select_cb(context, pinlatch_prefer_http2, NULL);
}

// The length of the AlgorithmIdentifier that was written, or 0.
static inline size_t pinlatch_issued_algorithm(EVP_MD_CTX *signer, unsigned char *identifier, size_t capacity) {
    OSSL_PARAM wanted[] = {OSSL_PARAM_octet_string(OSSL_SIGNATURE_PARAM_ALGORITHM_ID, identifier, capacity),
                           OSSL_PARAM_END};
    if (EVP_PKEY_CTX_get_params(EVP_MD_CTX_get_pkey_ctx(signer), wanted) <= 0) return 0;
    return OSSL_PARAM_modified(wanted) ? wanted->return_size : 0;
}

// Never empty, since OpenSSL's allocator gives null for no bytes.
static inline unsigned char *pinlatch_served_copy(const unsigned char *bytes, size_t count) {
    return count ? OPENSSL_memdup(bytes, count) : OPENSSL_zalloc(1);
}

static inline long pinlatch_serve_staples(SSL_CTX *context, int (*callback)(SSL *, void *)) {
    return SSL_CTX_set_tlsext_status_cb(context, callback);
}

// Returns what the status callback should.
static inline int pinlatch_serve_staple(SSL *ssl, const unsigned char *response, size_t count) {
    unsigned char *copy = pinlatch_served_copy(response, count);
    if (!copy) return SSL_TLSEXT_ERR_ALERT_FATAL;
    SSL_set_tlsext_status_ocsp_resp(ssl, copy, (long)count);
    // OpenSSL 3.6 parses it. A failure left on the queue would end the connection.
    ERR_clear_error();
    return SSL_TLSEXT_ERR_OK;
}
