#if TPM
    import CPinlatchTSS

    /// A call into tpm2-tss that failed.
    package struct TPMError: Error, CustomStringConvertible {
        package enum Kind: Equatable, Sendable {
            /// The TCTI can't be opened, or stopped answering.
            case unreachable
            /// The TPM was never sent TPM2_Startup.
            case notStarted
            case timedOut
            /// The hierarchy's password is missing or wrong.
            case password(Hierarchy)
            case wrongAuthorization
            case lockedOut
            /// The TPM won't take a parameter: a wrapped key, say, that was changed or is not this parent's.
            case badParameter
            /// The slots for objects or for sessions are all taken.
            case full
            case other
        }

        package let kind: Kind
        package let description: String

        init(_ kind: Kind, _ description: String) {
            self.kind = kind
            self.description = description
        }

        init(_ action: String, code: TSS2_RC) {
            let reason: String = Tss2_RC_Decode(code).map { String(cString: $0) } ?? "no reason given"
            self.init(Self.kind(of: code), "can't \(action) (0x\(String(code, radix: 16)), \(reason))")
        }

        /// The third byte names the layer that failed. The rest is as in TPM 2.0 Part 2 §6.6.
        private static func kind(of code: TSS2_RC) -> Kind {
            switch code >> 16 {
            // The TPM, or a resource manager that answers for it.
            case 0, 11, 12: break
            case 10: return .unreachable
            default: return .other
            }
            // Format one adds the number of the handle, session or parameter at fault.
            switch code & 0x80 == 0 ? code & 0xfff : code & 0xbf {
            case 0x08e, 0x0a2: return .wrongAuthorization  // TPM_RC_AUTH_FAIL, TPM_RC_BAD_AUTH
            case 0x09f: return .badParameter  // TPM_RC_INTEGRITY
            case 0x100: return .notStarted  // TPM_RC_INITIALIZE
            case 0x902, 0x903: return .full  // TPM_RC_OBJECT_MEMORY, TPM_RC_SESSION_MEMORY
            case 0x921: return .lockedOut
            default: return code & 0xc0 == 0xc0 ? .badParameter : .other
            }
        }
    }

    /// Throws unless a call succeeded.
    func check(_ code: TSS2_RC, _ action: @autoclosure () -> String) throws(TPMError) {
        guard code == 0 else { throw TPMError(action(), code: code) }
    }

    /// Runs a call that allocates its result, and lends that to `read`. It is then wiped and freed.
    func receiving<Output, Result>(
        _ action: String, from call: (inout UnsafeMutablePointer<Output>?) -> TSS2_RC,
        read: (inout Output) throws -> Result
    ) throws -> Result {
        var output: UnsafeMutablePointer<Output>?
        try check(call(&output), action)
        guard let output else { throw TPMError(.other, "can't \(action): the reply is empty") }
        defer {
            explicit_bzero(output, MemoryLayout<Output>.size)
            Esys_Free(output)
        }
        return try read(&output.pointee)
    }
#endif
