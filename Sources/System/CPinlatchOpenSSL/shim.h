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

// The number of entries in a certificate's extension, as OpenSSL reads it.
static inline int pinlatch_alternative_name_count(const X509 *certificate) {
    GENERAL_NAMES *names = X509_get_ext_d2i(certificate, NID_subject_alt_name, NULL, NULL);
    int count = names == NULL ? 0 : sk_GENERAL_NAME_num(names);
    GENERAL_NAMES_free(names);
    return count;
}
static inline int pinlatch_name_constraint_count(const X509 *certificate) {
    NAME_CONSTRAINTS *all = X509_get_ext_d2i(certificate, NID_name_constraints, NULL, NULL);
    int count = 0;
    if (all != NULL && all->permittedSubtrees != NULL) count += sk_GENERAL_SUBTREE_num(all->permittedSubtrees);
    if (all != NULL && all->excludedSubtrees != NULL) count += sk_GENERAL_SUBTREE_num(all->excludedSubtrees);
    NAME_CONSTRAINTS_free(all);
    return count;
}
static inline int pinlatch_policy_count(const X509 *certificate) {
    CERTIFICATEPOLICIES *policies = X509_get_ext_d2i(certificate, NID_certificate_policies, NULL, NULL);
    POLICY_MAPPINGS *mappings = X509_get_ext_d2i(certificate, NID_policy_mappings, NULL, NULL);
    int count = (policies == NULL ? 0 : sk_POLICYINFO_num(policies)) +
                (mappings == NULL ? 0 : sk_POLICY_MAPPING_num(mappings));
    CERTIFICATEPOLICIES_free(policies);
    sk_POLICY_MAPPING_pop_free(mappings, POLICY_MAPPING_free);
    return count;
}

// Runs the policy steps of RFC 5280 6.1 over a path, anchor last, for a user who takes any policy.
static inline int pinlatch_check_policies(STACK_OF(X509) *path) {
    STACK_OF(ASN1_OBJECT) *wanted = sk_ASN1_OBJECT_new_null();
    X509_POLICY_TREE *tree = NULL;
    int is_explicit = 0, result = X509_PCY_TREE_INTERNAL;
    if (wanted != NULL && sk_ASN1_OBJECT_push(wanted, OBJ_nid2obj(NID_any_policy)) > 0)
        result = X509_policy_check(&tree, &is_explicit, path, wanted, 0);
    X509_policy_tree_free(tree);
    sk_ASN1_OBJECT_free(wanted);
    return result;
}
