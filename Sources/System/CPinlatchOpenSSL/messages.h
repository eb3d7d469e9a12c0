// Signed messages (RFC 5652), and a function for each of their macros that Swift can't import.
#pragma once

#include "shim.h"

#include <openssl/cms.h>
#include <openssl/pkcs7.h>

static inline STACK_OF(X509) *pinlatch_pkcs7_certificates(PKCS7 *archive) {
    return PKCS7_type_is_signed(archive) && archive->d.sign != NULL ? archive->d.sign->cert : NULL;
}

static inline int pinlatch_cms_signer_count(CMS_ContentInfo *message) {
    return sk_CMS_SignerInfo_num(CMS_get0_SignerInfos(message));
}
