import PinlatchKeys

extension DoctorCheck {
    /// The same checks in the same order, whether or not the TPM answers. None changes the TPM.
    static func checks(of device: TPMDevice) async throws -> [DoctorCheck] {
        let tpm: DoctorCheck
        var status: TPMStatus?
        do {
            let found: TPMStatus = try await device.status()
            tpm = DoctorCheck(
                id: "tpm", title: "TPM", result: .ok, detail: "made by \(found.manufacturer), at \(device.tcti)")
            status = found
        } catch let error as KeyError {
            tpm = DoctorCheck(
                id: "tpm", title: "TPM", result: .failed, detail: error.reason,
                advice: "Name another TPM with --tpm. With none, use `key create --software`; such a key can be copied."
            )
        }
        return [tpm]
            + statusChecks.map { id, title, judge in
                let (result, detail, advice): Verdict = status.map(judge) ?? (.unknown, "no TPM answered", nil)
                return DoctorCheck(id: id, title: title, result: result, detail: detail, advice: advice)
            }
    }

    private typealias Verdict = (Result, detail: String, advice: String?)

    private static let statusChecks: [(id: String, title: String, judge: @Sendable (TPMStatus) -> Verdict)] = [
        ("ek-certificate", "EK certificate", endorsement), ("lockout-password", "Lockout password", lockoutPassword),
        ("lockout", "Lockout", lockout),
    ]

    private static func endorsement(_ status: TPMStatus) -> Verdict {
        guard !status.hasEndorsementCertificate else { return (.ok, "stored in the TPM; not verified", nil) }
        return (
            .warning, "none is stored, so the TPM can't show a server who made it",
            "Keys work without it. Some makers serve it online: try `tpm2_getekcertificate`."
        )
    }

    private static func lockoutPassword(_ status: TPMStatus) -> Verdict {
        guard !status.hasLockoutPassword else { return (.ok, "set", nil) }
        return (
            .warning, "not set, so whoever reaches the TPM can guess PINs without limit, or clear it",
            "Set one with `tpm2_changeauth -c lockout file:PASSWORD_FILE`, and keep it off this machine."
        )
    }

    private static func lockout(_ status: TPMStatus) -> Verdict {
        let tries: String = "\(status.failedTries) of \(status.maximumTries) wrong PINs"
        let seconds: Int64 = status.recoveryInterval.components.seconds
        if status.isLockedOut {
            let wait: String = seconds > 0 ? "Leave it running for \(seconds) s, or reset" : "Reset"
            return (
                .failed, "locked after \(tries); keys with a PIN can't be used",
                "\(wait) the count with `tpm2_dictionarylockout --clear-lockout -p file:PASSWORD_FILE`."
            )
        }
        guard seconds > 0 else {
            return (
                .warning, "the TPM counts no wrong PINs",
                "Set a limit and a recovery time with `tpm2_dictionarylockout --setup-parameters`."
            )
        }
        return (.ok, "\(tries); one is forgotten every \(seconds) s", nil)
    }
}
