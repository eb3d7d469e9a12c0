// Signed messages (RFC 5652), and a function for each of their macros that Swift can't import.
#pragma once

#include "shim.h"

#include <openssl/cms.h>

static inline int pinlatch_cms_signer_count(CMS_ContentInfo *message) {
    return sk_CMS_SignerInfo_num(CMS_get0_SignerInfos(message));
}
