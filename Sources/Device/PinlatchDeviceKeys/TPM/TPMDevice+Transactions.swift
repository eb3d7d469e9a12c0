#if TPM
    import PinlatchDeviceOpenSSL
    import PinlatchTPM

    extension TPMDevice {
        /// Runs commands on the TPM, blocking meanwhile, and gives their failure a code and a mend.
        package func transaction<Result: Sendable>(
            urgentUntil deadline: ContinuousClock.Instant? = nil,
            _ body: @escaping @Sendable (TPMConnection) throws -> Result
        ) throws(KeyError) -> Result {
            var passwords: [Hierarchy: WipedBytes] = [:]
            passwords[.owner] = ownerPassword?.wiped
            passwords[.endorsement] = endorsementPassword?.wiped
            guard passwords.values.allSatisfy({ $0.count <= 64 }) else {
                throw KeyError(.badArgument, "a TPM's password has 64 bytes at most; give its bytes, and not their hex")
            }
            let end: ContinuousClock.Instant = .now + timeLimit
            guard let channel = TPMChannel.named(tcti) else {
                throw KeyError(.badArgument, "\"\(tcti)\" is not a TCTI; give one such as device:/dev/tpmrm0")
            }
            return try failing(as: .tpm) {
                do {
                    return try channel.transaction(
                        isUrgent: deadline != nil, until: min(end, deadline ?? end), passwords: passwords, body)
                } catch let error as TPMError {
                    throw explaining(error)
                }
            }
        }

        private func explaining(_ error: TPMError) -> KeyError {
            switch error.kind {
            case .unreachable:
                KeyError(
                    .noTPM,
                    "no TPM answers at \(tcti): \(error); check that it is there, and that this user may open it "
                        + "(for /dev/tpmrm0, join the group tss)")
            case .wrongAuthorization:
                KeyError(.wrongPIN, "the PIN is not the key's; the TPM has counted the try, and locks after too many")
            case .lockedOut:
                KeyError(
                    .lockedOut,
                    "the TPM has had too many wrong PINs, and takes none for now; wait for its recovery interval, "
                        + "or reset the count with `tpm2_dictionarylockout --clear-lockout`")
            case .timedOut:
                silence
            case .password(let hierarchy) where (hierarchy == .owner ? ownerPassword : endorsementPassword) != nil:
                KeyError(
                    .tpm,
                    "that is not the TPM's \(hierarchy) password; give the one that `tpm2_changeauth` set, which keeps a file's final line end, so such a file needs a second here"
                )
            case .password(.owner):
                KeyError(
                    .tpm,
                    "the TPM has an owner password; give it (`ownerPassword`, --owner-password-file), or have the owner "
                        + "store the standard storage key at 0x81000001, as the manual's page on device keys shows")
            case .password(.endorsement):
                KeyError(
                    .tpm,
                    "the TPM has an endorsement password; give it (`endorsementPassword`, --endorsement-password-file)")
            case .notStarted:
                KeyError(.tpm, "the TPM at \(tcti) was never started; run `tpm2_startup --clear`")
            case .full:
                KeyError(
                    .tpm,
                    "other programs hold all the TPM's slots; use a resource manager (device:/dev/tpmrm0), "
                        + "or free them with `tpm2_flushcontext`")
            case .badParameter, .other:
                KeyError(.tpm, "the TPM at \(tcti) failed: \(error)")
            }
        }
    }
#endif
