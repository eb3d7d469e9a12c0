#if TPM
    import CPinlatchTSS
    import PinlatchDeviceOpenSSL
    import PinlatchSupport

    /// Owns a TCTI, an ESAPI context and all that is loaded through them, for one transaction.
    ///
    /// Its extensions hold the commands. One that loads something passes the handle to `own`.
    package final class TPMConnection {
        /// A loaded key or a session. It means nothing after its transaction.
        package struct Handle {
            let value: ESYS_TR
        }

        /// Nil once closed, which ESAPI answers with an error.
        private(set) var context: OpaquePointer?
        let savedPrimary: Locked<SavedObject?>
        let passwords: [Hierarchy: WipedBytes]
        var passwordSession: Session?
        private var tcti: OpaquePointer?
        private var loaded: [ESYS_TR] = []

        init(savedPrimary: Locked<SavedObject?>, passwords: [Hierarchy: WipedBytes]) {
            self.savedPrimary = savedPrimary
            self.passwords = passwords
        }

        func open(_ name: String) throws(TPMError) {
            let code: TSS2_RC = Tss2_TctiLdr_Initialize(name, &tcti)
            guard code == 0, tcti != nil else {
                throw TPMError(.unreachable, TPMError("open it", code: code).description)
            }
            try check(Esys_Initialize(&context, tcti, nil), "start ESAPI")
        }

        func close() {
            for value in loaded.reversed() { flush(Handle(value: value)) }
            if context != nil { Esys_Finalize(&context) }
            if tcti != nil { Tss2_TctiLdr_Finalize(&tcti) }
            context = nil
            tcti = nil
        }

        /// Runs a command that loads something, which is then flushed with the connection at the latest.
        func own(_ action: String, from command: (inout ESYS_TR) -> TSS2_RC) throws(TPMError) -> Handle {
            var value: ESYS_TR = ESYS_TR_NONE
            try check(command(&value), action)
            loaded.append(value)
            return Handle(value: value)
        }

        /// Frees a slot early. A TPM may have only three.
        package func flush(_ handle: Handle) {
            guard let index = loaded.firstIndex(of: handle.value) else { return }
            pinlatch_tss_flush(context, loaded.remove(at: index))
        }
    }
#endif
