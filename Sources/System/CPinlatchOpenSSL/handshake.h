// Macros that the client's side of a handshake needs.
#pragma once

#include "shim.h"

static inline int pinlatch_client_set_versions(SSL_CTX *context, int minimum, int maximum) {
    return SSL_CTX_set_min_proto_version(context, minimum) && SSL_CTX_set_max_proto_version(context, maximum);
}
static inline int pinlatch_client_set_groups(SSL_CTX *context, const char *list) {
    return (int)SSL_CTX_set1_groups_list(context, list);
}
static inline int pinlatch_client_try_groups(SSL *connection, const char *list) {
    return (int)SSL_set1_groups_list(connection, list);
}
static inline int pinlatch_client_set_signatures(SSL_CTX *context, const char *list) {
    return (int)SSL_CTX_set1_sigalgs_list(context, list);
}
// Whether a context's bounds and options leave a version on.
static inline int pinlatch_client_allows_version(SSL_CTX *context, int version) {
    long minimum = SSL_CTX_get_min_proto_version(context), maximum = SSL_CTX_get_max_proto_version(context);
    uint64_t off = version == TLS1_VERSION     ? SSL_OP_NO_TLSv1
                   : version == TLS1_1_VERSION ? SSL_OP_NO_TLSv1_1
                   : version == TLS1_2_VERSION ? SSL_OP_NO_TLSv1_2
                                               : SSL_OP_NO_TLSv1_3;
    return minimum <= version && (maximum == 0 || version <= maximum) && !(SSL_CTX_get_options(context) & off);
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
    SSL_CTX_set_mode(context, SSL_MODE_NO_AUTO_CHAIN);
    // libcurl has both record buffers freed and allocated again for each request.
    SSL_CTX_clear_mode(context, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
}

static inline int pinlatch_client_request_staple(SSL_CTX *context, int (*at_end_of_flight)(SSL *, void *)) {
    return SSL_CTX_set_tlsext_status_type(context, TLSEXT_STATUSTYPE_ocsp) &&
           SSL_CTX_set_tlsext_status_cb(context, at_end_of_flight);
}
static inline int pinlatch_client_asked_for_staple(SSL *connection) {
    return SSL_get_tlsext_status_type(connection) == TLSEXT_STATUSTYPE_ocsp;
}
static inline long pinlatch_client_get_staple(SSL *connection, unsigned char **bytes) {
    return SSL_get_tlsext_status_ocsp_resp(connection, bytes);
}

static inline long pinlatch_client_set_name(SSL *connection, const char *name) {
    return SSL_set_tlsext_host_name(connection, name);
}
// Reads several records at once, and holds no buffer while it is idle. A machine's openssl.cnf can't have a cut pass
// for an end.
static inline void pinlatch_client_stream(SSL *connection) {
    SSL_clear_options(connection, SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_set_mode(connection,
                 SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_set_read_ahead(connection, 1);
    SSL_set_default_read_buffer_len(connection, 68 << 10);
}

static inline long pinlatch_bio_control(BIO *bio, int command, long number, void *pointer) {
    return command == BIO_CTRL_FLUSH;
}
static inline BIO_METHOD *pinlatch_bio_method(int (*read)(BIO *, char *, int), int (*write)(BIO *, const char *, int)) {
    BIO_METHOD *method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "Pinlatch");
    return method && BIO_meth_set_read(method, read) && BIO_meth_set_write(method, write) &&
                   BIO_meth_set_ctrl(method, pinlatch_bio_control)
               ? method
               : NULL;
}

static inline int pinlatch_client_suite_count(const SSL_CTX *context) {
    return sk_SSL_CIPHER_num(SSL_CTX_get_ciphers(context));
}
static inline const char *pinlatch_client_suite_name(const SSL_CTX *context, int i) {
    return SSL_CIPHER_get_name(sk_SSL_CIPHER_value(SSL_CTX_get_ciphers(context), i));
}

// A key that signs elsewhere. EC_KEY_METHOD is deprecated, but its successor is a provider, which would be loaded into
// the whole process.
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

typedef ECDSA_SIG *(*pinlatch_ec_signer)(const unsigned char *digest, int count, const BIGNUM *, const BIGNUM *,
                                         EC_KEY *key);

// OpenSSL's own method, with one step replaced.
static inline EC_KEY_METHOD *pinlatch_ec_method_new(pinlatch_ec_signer signer) {
    int (*encode)(int, const unsigned char *, int, unsigned char *, unsigned int *, const BIGNUM *, const BIGNUM *,
                  EC_KEY *) = NULL;
    EC_KEY_METHOD *method = EC_KEY_METHOD_new(EC_KEY_OpenSSL());
    if (method == NULL) return NULL;
    EC_KEY_METHOD_get_sign(method, &encode, NULL, NULL);
    EC_KEY_METHOD_set_sign(method, encode, NULL, signer);
    return method;
}

// A copy of a public key that signs through `method`. `inner` belongs to the result.
static inline EVP_PKEY *pinlatch_ec_key_new(EVP_PKEY *public_key, const EC_KEY_METHOD *method, EC_KEY **inner) {
    const EC_KEY *original = EVP_PKEY_get0_EC_KEY(public_key);
    EC_KEY *copy = original == NULL ? NULL : EC_KEY_dup(original);
    EVP_PKEY *key = EVP_PKEY_new();
    // The method comes first: OpenSSL looks at it on assignment, to decide whether to keep the key from its providers.
    if (copy != NULL && key != NULL && EC_KEY_set_method(copy, method) && EVP_PKEY_assign_EC_KEY(key, copy)) {
        *inner = copy;
        return key;
    }
    EC_KEY_free(copy);
    EVP_PKEY_free(key);
    return NULL;
}

static inline int pinlatch_ec_verify(EC_KEY *key, const unsigned char *digest, int count, const ECDSA_SIG *signature) {
    return ECDSA_do_verify(digest, count, signature, key);
}
static inline void *pinlatch_ec_get_ex_data(const EC_KEY *key, int index) { return EC_KEY_get_ex_data(key, index); }
static inline int pinlatch_ec_set_ex_data(EC_KEY *key, int index, void *data) {
    return EC_KEY_set_ex_data(key, index, data);
}

#pragma clang diagnostic pop
