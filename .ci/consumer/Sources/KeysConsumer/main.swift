// Uses the device products with no trait turned on.

import Foundation
import PinlatchAttestTesting
import PinlatchKeys

func check(_ holds: Bool, _ claim: String) {
    print(holds ? "ok:" : "FAILED:", claim)
    if !holds { exit(1) }
}

let key: DeviceKey = try await .generate(in: .software)
let sealed: Data = try await HPKE.seal(Data("hello".utf8), to: HPKE.PublicKey(key.publicKey))
check(try await HPKE.open(sealed, with: HPKE.PrivateKey(key)) == Data("hello".utf8), "a software key opens a message")

do {
    _ = try await DeviceKey.generate(in: .tpm(TPMDevice(tcti: "swtpm:path=absent.sock")))
    check(false, "a TPM key is refused")
} catch let error as KeyError {
    check(error.code == .noTPM && error.reason.contains("trait"), "a TPM key is refused, and the trait is named")
}

let phone = try FakeAppleDevice()
let app = try AppAttestVerifier(appID: phone.appID, environment: .development, roots: phone.roots)
let verifier = try DeviceVerifier(
    store: MemoryAttestationStore(), configuration: VerifierConfiguration(appAttest: app))
let keyID: String = try await phone.generateKey()
let challenge: Data = try await verifier.issueChallenge(for: "ann")
let enrolled: EnrolledKey = try await verifier.enrol(
    attestation: phone.attestKey(keyID, challenge: challenge), challenge: challenge, account: "ann")
check(enrolled.id == keyID, "a server enrols a fake Apple device")
