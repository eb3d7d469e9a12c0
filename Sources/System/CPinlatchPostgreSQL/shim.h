// Debian keeps libpq's headers in a folder of their own. Asking pkg-config would warn those who leave the trait off.
#pragma once

#if __has_include(<postgresql/libpq-fe.h>)
#include <postgresql/libpq-fe.h>
#else
#include <libpq-fe.h>
#endif
