// tpm2-tss's headers, and the two things that ESAPI leaves to the layer below it.
#pragma once

#include <stdlib.h>
#include <string.h>
#include <tss2/tss2_esys.h>
#include <tss2/tss2_mu.h>
#include <tss2/tss2_rc.h>
#include <tss2/tss2_sys.h>
#include <tss2/tss2_tctildr.h>

// After a reply that is lost or can't be verified, ESAPI refuses every call, though the TPM still holds what was
// loaded. The command is then sent through a new context of the lower layer, on the same TCTI.
static inline void pinlatch_tss_flush(ESYS_CONTEXT *context, ESYS_TR object) {
    TSS2_TCTI_CONTEXT *tcti = NULL;
    TPM2_HANDLE handle = 0;
    if (Esys_FlushContext(context, object) == TSS2_RC_SUCCESS) return;
    if (Esys_GetTcti(context, &tcti) || Esys_TR_GetTpmHandle(context, object, &handle)) return;
    size_t size = Tss2_Sys_GetContextSize(0);
    TSS2_SYS_CONTEXT *lower = calloc(1, size);
    if (lower != NULL && Tss2_Sys_Initialize(lower, size, tcti, NULL) == TSS2_RC_SUCCESS) {
        Tss2_Sys_FlushContext(lower, handle);
        Tss2_Sys_Finalize(lower);
    }
    free(lower);
}

// ESAPI decrypts a reply in place, and frees the buffer as it is.
static inline void pinlatch_tss_wipe_reply(ESYS_CONTEXT *context) {
    TSS2_SYS_CONTEXT *lower = NULL;
    const uint8_t *parameters = NULL;
    size_t count = 0;
    if (Esys_GetSysContext(context, &lower) || Tss2_Sys_GetRpBuffer(lower, &count, &parameters)) return;
    explicit_bzero((void *)parameters, count);
}
