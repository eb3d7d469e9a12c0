// Macros that Certificate Transparency needs.
#pragma once

#include "shim.h"
