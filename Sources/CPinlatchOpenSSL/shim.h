// OpenSSL's headers, and a function for each macro that Swift can't import.
#pragma once

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#if OPENSSL_VERSION_MAJOR < 3
#error "Pinlatch needs OpenSSL 3.0 or later."
#endif

static inline void pinlatch_free(void *pointer) { OPENSSL_free(pointer); }
static inline void pinlatch_clear_free(void *pointer, size_t count) { OPENSSL_clear_free(pointer, count); }
static inline int pinlatch_error_is_unsupported(unsigned long error) {
    return ERR_GET_REASON(error) == ERR_R_UNSUPPORTED;
}
static inline long pinlatch_BIO_get_mem_data(BIO *bio, char **bytes) { return BIO_get_mem_data(bio, bytes); }
static inline unsigned long pinlatch_name_flags(void) { return XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB; }

static inline STACK_OF(X509) *pinlatch_sk_X509_new(void) { return sk_X509_new_null(); }
static inline void pinlatch_sk_X509_free(STACK_OF(X509) *stack) { sk_X509_free(stack); }
static inline void pinlatch_sk_X509_free_all(STACK_OF(X509) *stack) { sk_X509_pop_free(stack, X509_free); }
static inline int pinlatch_sk_X509_push(STACK_OF(X509) *stack, X509 *item) { return sk_X509_push(stack, item); }
static inline int pinlatch_sk_X509_num(const STACK_OF(X509) *stack) { return sk_X509_num(stack); }
static inline X509 *pinlatch_sk_X509_value(const STACK_OF(X509) *stack, int i) { return sk_X509_value(stack, i); }
static inline int pinlatch_sk_GENERAL_NAME_num(const GENERAL_NAMES *names) { return sk_GENERAL_NAME_num(names); }
static inline GENERAL_NAME *pinlatch_sk_GENERAL_NAME_value(const GENERAL_NAMES *names, int i) {
    return sk_GENERAL_NAME_value(names, i);
}
static inline int pinlatch_subtree_count(const STACK_OF(GENERAL_SUBTREE) *trees) { return sk_GENERAL_SUBTREE_num(trees); }
static inline GENERAL_NAME *pinlatch_subtree_base(const STACK_OF(GENERAL_SUBTREE) *trees, int i) {
    return sk_GENERAL_SUBTREE_value(trees, i)->base;
}
