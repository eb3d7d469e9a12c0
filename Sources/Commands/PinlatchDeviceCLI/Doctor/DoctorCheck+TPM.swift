import PinlatchKeys

extension DoctorCheck {
    typealias Verdict = (Result, detail: String, advice: String?)

    /// The same checks in the same order, whether or not the TPM answers. None changes the TPM.
    static func checks(of device: TPMDevice, service: DeviceAttestService) async throws -> [DoctorCheck] {
        var verdicts: [String: Verdict] = [:]
        do {
            let status: TPMStatus = try await device.status()
            verdicts["tpm"] = (.ok, "made by \(status.manufacturer), at \(device.tcti)", nil)
            verdicts["lockout-password"] = lockoutPassword(status)
            verdicts["lockout"] = lockout(status)
            let (verdict, key): (Verdict, DeviceKey?) = try await keys(in: device)
            verdicts["keys"] = verdict
            if let key {
                let (verdict, certificate): (Verdict, Verdict?) = try await enrolment(of: key, by: service)
                verdicts["enrolment"] = verdict
                if verdict.0 == .ok { verdicts["ek-certificate"] = certificate ?? lackOfCertificate(status) }
            }
        } catch let error as KeyError {
            verdicts["tpm"] = (
                .failed, error.reason,
                "Name another TPM with --tpm. With none, use `key create --software`; such a key can be copied."
            )
        }
        return titles.map { id, title in
            let (result, detail, advice): Verdict = verdicts[id] ?? (.unknown, "an earlier check failed", nil)
            return DoctorCheck(id: id, title: title, result: result, detail: detail, advice: advice)
        }
    }

    private static var titles: KeyValuePairs<String, String> {
        [
            "tpm": "TPM", "keys": "Keys", "enrolment": "Enrolment", "ek-certificate": "EK certificate",
            "lockout-password": "Lockout password", "lockout": "Lockout",
        ]
    }

    private static func lackOfCertificate(_ status: TPMStatus) -> Verdict {
        let cause: String = status.hasEndorsementCertificate ? "what is stored is not for its key" : "none is stored"
        return (
            .warning, "\(cause), so the TPM can't show a server who made it",
            "A server can list it by its endorsement hash. Some makers serve one online: try `tpm2_getekcertificate`."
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
