#include <stdlib.h>

// tpm2-tss prints each failure, a wrong PIN included, on standard error, and only this variable stops it. `setenv` is
// not safe once there are threads, so it is called when the program is loaded. A value of the user's is kept.
__attribute__((constructor)) static void silence_tss(void) { setenv("TSS2_LOG", "all+none", 0); }
