// Macros that only the test kit's certificate authorities and servers need.
#pragma once

#include "shim.h"

#include <openssl/conf.h>

static inline int pinlatch_push_general_name(GENERAL_NAMES *names, GENERAL_NAME *name) {
    return sk_GENERAL_NAME_push(names, name);
}
