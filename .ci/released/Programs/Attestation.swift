// The programs of docs/attestation.md.

import Foundation
import PinlatchAttest
import PinlatchAttestTesting

protocol API {
    func challenge(introduction: Data) async throws -> Data
    func enrol(attestation: Data, challenge: Data) async throws
}

func program1(storeURL: URL, makerRoots: [X509Certificate], account: String, introduction: Data?, attestation: Data)
    async throws
{
    let configuration = VerifierConfiguration(
        publicURL: URL(string: "https://api.example.com"),
        appAttest: try AppAttestVerifier(appID: "ABCDE12345.com.example.app", environment: .production),
        endorsements: try EndorsementTrust(roots: makerRoots))
    let store = try await SQLiteAttestationStore(at: storeURL)
    let verifier = try DeviceVerifier(store: store, configuration: configuration)

    // POST /challenge
    let challenge = try await verifier.issueChallenge(for: account, introduction: introduction)

    // POST /enrol
    let enrolled = try await verifier.enrol(attestation: attestation, challenge: challenge, account: account)
}

func program2(
    body: Data, verifier: DeviceVerifier, method: String, target: String, headers: [(name: String, value: String)]
) async throws -> (Int, String) {
    do {
        let key = try await verifier.verify(method: method, target: target, headers: headers, body: body)
        return (200, "hello, \(key.account)")
    } catch let failure as AttestationFailure {
        return (401, failure.description)
    }
}

func program3(tpm: TPMDevice, keyFile: URL, api: any API, publicURL: URL) async throws {
    let service = DeviceAttestService(tpm: tpm)  // `.system` by default
    let key = try await service.generateKey()
    try key.write(to: keyFile)

    let challenge = try await api.challenge(introduction: service.introduction())
    let attestation = try await service.attestKey(key, challenge: challenge, server: publicURL)
    try await api.enrol(attestation: attestation, challenge: challenge)
}

func program4(keyID: String, assertion: Data, verifier: DeviceVerifier, clientData: Data) async throws {
    let key = try await verifier.verify(assertion: assertion, keyID: keyID, clientData: clientData)
}

func program5(api: URL) async throws {
    let device = try FakeAppleDevice()
    let app = try AppAttestVerifier(appID: device.appID, environment: .development, roots: device.roots)
    let verifier = try DeviceVerifier(
        store: MemoryAttestationStore(), configuration: VerifierConfiguration(publicURL: api, appAttest: app))

    let keyID = try await device.generateKey()
    let challenge = try await verifier.issueChallenge(for: "ann")
    let attestation = try await device.attestKey(keyID, challenge: challenge)
    try await verifier.enrol(attestation: attestation, challenge: challenge, account: "ann")

    let headers = try await device.signatureHeaders(keyID, method: .get, url: api.appending(path: "orders"))
    let key = try await verifier.verify(method: "GET", target: "/orders", headers: Array(headers), body: Data())
}
