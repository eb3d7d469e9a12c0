#if TPM
    import CPinlatchTSS

    /// A loaded key's context, encrypted by the TPM. No other TPM takes it back, nor this one after a reset.
    ///
    /// `@unchecked Sendable`: the context is only read after the initializer.
    final class SavedObject: @unchecked Sendable {
        private let saved: UnsafeMutablePointer<TPMS_CONTEXT>

        init?(_ object: TPMConnection.Handle, in connection: TPMConnection) {
            var saved: UnsafeMutablePointer<TPMS_CONTEXT>?
            guard Esys_ContextSave(connection.context, object.value, &saved) == 0, let saved else { return nil }
            self.saved = saved
        }

        deinit { Esys_Free(saved) }

        func load(in connection: TPMConnection) throws(TPMError) -> TPMConnection.Handle {
            defer { withExtendedLifetime(self) {} }
            return try connection.own("load a saved key") { Esys_ContextLoad(connection.context, saved, &$0) }
        }
    }
#endif
