#if TPM
    import PinlatchTPM

    extension TPMDevice {
        /// Runs commands on the TPM, blocking meanwhile, and gives their failure a code and a mend.
        package func transaction<Result>(isUrgent: Bool = false, _ body: (TPMConnection) throws -> Result)
            throws(KeyError)
            -> Result
        {
            guard let channel = TPMChannel.named(tcti) else {
                throw KeyError(.badArgument, "\"\(tcti)\" is not a TCTI; give one such as device:/dev/tpmrm0")
            }
            return try failing(as: .tpm) {
                do { return try channel.transaction(isUrgent: isUrgent, body) } catch let error as TPMError {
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
            case .hierarchyPassword:
                KeyError(.tpm, "the TPM has an owner password, and Pinlatch needs it empty; see `tpm2_changeauth`")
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
