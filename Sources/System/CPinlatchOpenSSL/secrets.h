// What key agreement, derivation, encryption and certificate requests need and Swift can't import.
#pragma once

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/param_build.h>
#include <openssl/x509v3.h>

static inline int pinlatch_hkdf(int expands, const void *key, size_t key_count, const void *text, size_t text_count,
                                unsigned char *out, size_t count) {
    int mode = expands ? EVP_KDF_HKDF_MODE_EXPAND_ONLY : EVP_KDF_HKDF_MODE_EXTRACT_ONLY;
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_utf8_string(OSSL_KDF_PARAM_DIGEST, "SHA256", 0),
        OSSL_PARAM_construct_int(OSSL_KDF_PARAM_MODE, &mode),
        OSSL_PARAM_construct_octet_string(OSSL_KDF_PARAM_KEY, (void *)key, key_count),
        text_count == 0 ? OSSL_PARAM_construct_end()
                        : OSSL_PARAM_construct_octet_string(expands ? OSSL_KDF_PARAM_INFO : OSSL_KDF_PARAM_SALT,
                                                            (void *)text, text_count),
        OSSL_PARAM_construct_end()};
    EVP_KDF *kdf = EVP_KDF_fetch(NULL, "HKDF", NULL);
    EVP_KDF_CTX *context = EVP_KDF_CTX_new(kdf);
    int status = context != NULL && EVP_KDF_derive(context, out, count, parameters) == 1;
    EVP_KDF_CTX_free(context);
    EVP_KDF_free(kdf);
    return status;
}

// OpenSSL checks that the point is on the curve.
static inline EVP_PKEY *pinlatch_ec_public_key(const char *curve, const void *point, size_t count) {
    OSSL_PARAM parameters[] = {OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, (char *)curve, 0),
                               OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, (void *)point, count),
                               OSSL_PARAM_construct_end()};
    EVP_PKEY *key = NULL;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
    if (context != NULL && EVP_PKEY_fromdata_init(context) == 1) {
        EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
    }
    EVP_PKEY_CTX_free(context);
    return key;
}

static inline int pinlatch_request_add_names(X509_REQ *request, GENERAL_NAMES *names, int is_critical) {
    STACK_OF(X509_EXTENSION) *extensions = NULL;
    int status = X509V3_add1_i2d(&extensions, NID_subject_alt_name, names, is_critical, X509V3_ADD_DEFAULT) == 1 &&
                 X509_REQ_add_extensions(request, extensions) == 1;
    sk_X509_EXTENSION_pop_free(extensions, X509_EXTENSION_free);
    return status;
}

static inline int pinlatch_request_set_ecdsa_signature(X509_REQ *request, const unsigned char *signature, int count) {
    X509_ALGOR *algorithm = X509_ALGOR_new();
    ASN1_BIT_STRING *bits = ASN1_BIT_STRING_new();
    int status = algorithm != NULL && bits != NULL && ASN1_STRING_set(bits, signature, count) == 1 &&
                 X509_ALGOR_set0(algorithm, OBJ_nid2obj(NID_ecdsa_with_SHA256), V_ASN1_UNDEF, NULL) == 1 &&
                 X509_REQ_set1_signature_algo(request, algorithm) == 1;
    X509_ALGOR_free(algorithm);
    if (!status) {
        ASN1_BIT_STRING_free(bits);
        return 0;
    }
    // Says that no bit is unused. OpenSSL would otherwise drop the signature's trailing zero bits.
    bits->flags = ASN1_STRING_FLAG_BITS_LEFT;
    X509_REQ_set0_signature(request, bits);
    return 1;
}
