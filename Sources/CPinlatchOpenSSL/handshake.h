// Macros that the client's side of a handshake needs.
#pragma once

#include "shim.h"

static inline int pinlatch_client_set_versions(SSL_CTX *context, int minimum) {
    return SSL_CTX_set_min_proto_version(context, minimum) && SSL_CTX_set_max_proto_version(context, TLS1_3_VERSION);
}
static inline int pinlatch_client_set_groups(SSL_CTX *context, const char *list) {
    return (int)SSL_CTX_set1_groups_list(context, list);
}
static inline int pinlatch_client_set_signatures(SSL_CTX *context, const char *list) {
    return (int)SSL_CTX_set1_sigalgs_list(context, list);
}
static inline void pinlatch_client_limit_chain(SSL_CTX *context, long bytes) {
    SSL_CTX_set_max_cert_list(context, bytes);
}

// Undoes what a machine's openssl.cnf may have loosened, and rules out the two ways to a session with no new verdict.
static inline void pinlatch_client_set_options(SSL_CTX *context) {
    SSL_CTX_clear_options(context, SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1 | SSL_OP_NO_TLSv1_2 | SSL_OP_NO_TLSv1_3 |
                                       SSL_OP_LEGACY_SERVER_CONNECT | SSL_OP_ALLOW_UNSAFE_LEGACY_RENEGOTIATION |
                                       SSL_OP_ALLOW_NO_DHE_KEX | SSL_OP_NO_EXTENDED_MASTER_SECRET |
                                       SSL_OP_NO_ENCRYPT_THEN_MAC | SSL_OP_DONT_INSERT_EMPTY_FRAGMENTS);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_NO_COMPRESSION);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
}

static inline int pinlatch_client_suite_count(const SSL_CTX *context) {
    return sk_SSL_CIPHER_num(SSL_CTX_get_ciphers(context));
}
static inline const char *pinlatch_client_suite_name(const SSL_CTX *context, int i) {
    return SSL_CIPHER_get_name(sk_SSL_CIPHER_value(SSL_CTX_get_ciphers(context), i));
}
