import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import Testing

/// docs/attestation-reference.md.
struct AppAttestExamples {
    @Test func aKeyIsAttestedAndThenSigns() async throws {
        let challengeHash = try Data("challenge".utf8).sha256()
        let body = Data("order".utf8)
        let bodyHash: Data = try body.sha256()

        let device = try FakeAppleDevice(system: .iOS27(category: .appStore, bundleVersion: "42"))
        var verifier = try AppAttestVerifier(appID: device.appID, environment: .development, roots: device.roots)
        let keyID = try await device.generateKey()
        let object = try await device.attestKey(keyID, clientDataHash: challengeHash)
        let assertion = try await device.generateAssertion(keyID, clientDataHash: bodyHash)
        let newReceipt = try device.refreshedReceipt(for: keyID, riskMetric: 3)

        verifier.validationCategories = .only([.appStore, .testFlight], orAbsent: true)
        verifier.bundleVersions = .only(["41", "42"], orAbsent: true)

        let attested = try verifier.verifyAttestation(object, keyID: keyID, clientDataHash: challengeHash)
        let key = attested.publicKey
        let counter = try verifier.verifyAssertion(assertion, publicKey: key, clientData: body, after: 0).counter
        let risk = try verifier.verifyReceipt(newReceipt, publicKey: key).riskMetric

        #expect(attested.bundleVersion == "42" && counter == 1 && risk == 3)
    }

    @Test func aVerifierTrustsAppleByDefault() async throws {
        let verifier = try AppAttestVerifier(appID: "ABCDE12345.com.example.app", environment: .production)

        let device = try FakeAppleDevice(environment: .production)
        let object: Data = try await device.attestKey(device.generateKey(), clientDataHash: Data())
        expectAppleRefusal(.chain, "use a real device") {
            try verifier.verifyAttestation(object, keyID: nil, clientDataHash: Data())
        }
    }
}
