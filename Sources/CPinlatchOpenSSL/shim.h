// OpenSSL's headers, and a function for each macro that Swift can't import.
#pragma once

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#if OPENSSL_VERSION_MAJOR < 3
#error "Pinlatch needs OpenSSL 3.0 or later."
#endif

static inline void pinlatch_free(void *pointer) { OPENSSL_free(pointer); }
static inline long pinlatch_BIO_get_mem_data(BIO *bio, char **bytes) { return BIO_get_mem_data(bio, bytes); }
static inline unsigned long pinlatch_name_flags(void) { return XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB; }
