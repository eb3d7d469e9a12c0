// The programs of docs/tpm.md.

import Foundation
import PinlatchKeys

func program1(keyFile: URL, pinFile: URL, tcti: String, policyURL: URL, certificate: X509Certificate) async throws {
    let tpm = TPMDevice(tcti: tcti)
    let pin = try SecretBytes(passphraseFile: pinFile)
    try await DeviceKey.generate(in: .tpm(tpm), pin: pin).write(to: keyFile)

    let key = try await DeviceKey(contentsOf: keyFile, in: .tpm(tpm), pin: pin)

    let status = try await tpm.status()
    let triesLeft = status.maximumTries - status.failedTries

    let identity = try ClientIdentity(certificates: [certificate], key: key)
    let policy = try TransportPolicy(contentsOf: policyURL)
        .adding(clientIdentities: ["api.example.com": DomainIdentity(identity)])
}
