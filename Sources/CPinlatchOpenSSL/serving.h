// Macros that only the test kit's certificate authorities and servers need.
#pragma once

#include "shim.h"
