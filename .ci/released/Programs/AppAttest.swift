// The programs of docs/app-attest.md.

import Foundation
import PinlatchAttestTesting

func program1() async throws {
    let verifier = try AppAttestVerifier(appID: "ABCDE12345.com.example.app", environment: .production)
}

func program2(
    challengeHash: Data, body: Data, object: Data, keyID: String, assertion: Data, newReceipt: Data,
    verifier: inout AppAttestVerifier
) async throws {
    let attested = try verifier.verifyAttestation(object, keyID: keyID, clientDataHash: challengeHash)
    let key = attested.publicKey
    let counter = try verifier.verifyAssertion(assertion, publicKey: key, clientData: body, after: 0).counter
    let risk = try verifier.verifyReceipt(newReceipt, publicKey: key).riskMetric
}

func program3(verifier: inout AppAttestVerifier) async throws {
    verifier.validationCategories = .only([.appStore, .testFlight], orAbsent: true)
    verifier.bundleVersions = .only(["41", "42"], orAbsent: true)
}

func program4(challengeHash: Data, bodyHash: Data) async throws {
    let device = try FakeAppleDevice(system: .iOS27(category: .appStore, bundleVersion: "42"))
    var verifier = try AppAttestVerifier(appID: device.appID, environment: .development, roots: device.roots)
    let keyID = try await device.generateKey()
    let object = try await device.attestKey(keyID, clientDataHash: challengeHash)
    let assertion = try await device.generateAssertion(keyID, clientDataHash: bodyHash)
    let newReceipt = try device.refreshedReceipt(for: keyID, riskMetric: 3)
}
