// Macros that revocation lists and OCSP responses need.
#pragma once

#include "shim.h"
