// The macros behind CRLs and OCSP responses.
#pragma once

#include <openssl/ocsp.h>
#include <openssl/rsa.h>
#include <openssl/x509v3.h>

static inline int pinlatch_CRL_entry_count(X509_CRL *list) { return sk_X509_REVOKED_num(X509_CRL_get_REVOKED(list)); }
static inline X509_REVOKED *pinlatch_CRL_entry(X509_CRL *list, int i) {
    return sk_X509_REVOKED_value(X509_CRL_get_REVOKED(list), i);
}
static inline RSA_PSS_PARAMS *pinlatch_PSS_parameters_of(const X509_ALGOR *algorithm) {
    return ASN1_TYPE_unpack_sequence(ASN1_ITEM_rptr(RSA_PSS_PARAMS), algorithm->parameter);
}
static inline int pinlatch_distribution_point_count(const CRL_DIST_POINTS *points) { return sk_DIST_POINT_num(points); }
static inline DIST_POINT *pinlatch_distribution_point(const CRL_DIST_POINTS *points, int i) {
    return sk_DIST_POINT_value(points, i);
}

// Whether the TLS feature extension names status_request (RFC 7633), or can't be read.
static inline int pinlatch_demands_staple(const X509 *certificate) {
    int status = 0;
    TLS_FEATURE *features = X509_get_ext_d2i(certificate, NID_tlsfeature, &status, NULL);
    int demands = features == NULL && status != -1;
    for (int i = 0; i < sk_ASN1_INTEGER_num(features); i++)
        demands |= ASN1_INTEGER_get(sk_ASN1_INTEGER_value(features, i)) == 5;
    sk_ASN1_INTEGER_pop_free(features, ASN1_INTEGER_free);
    return demands;
}
