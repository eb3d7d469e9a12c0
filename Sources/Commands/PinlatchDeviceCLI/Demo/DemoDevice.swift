import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL

/// The demo's client, with one new key.
protocol DemoDevice {
    var summary: String { get }
    /// What makes a server trust it.
    var configuration: VerifierConfiguration { get }
    var introduction: Data? { get }
    /// The step at which its replays fail.
    var replayStep: AttestationFailure.Step { get }

    func attest(challenge: Data, server: URL) async throws -> Data
    /// Sends a signed request.
    func post(_ body: Data, to url: URL, on server: DemoServer) async throws -> PinnedResponse
}

struct DemoAppleDevice: DemoDevice {
    let summary: String = "a fake Apple device, under a root made for this run; pass --tpm to enrol a TPM"
    let configuration: VerifierConfiguration
    let introduction: Data? = nil
    let replayStep: AttestationFailure.Step = .counter
    private let device: FakeAppleDevice
    private let keyID: String

    init() async throws {
        device = try FakeAppleDevice()
        keyID = try await device.generateKey()
        configuration = VerifierConfiguration(
            appAttest: try AppAttestVerifier(appID: device.appID, environment: device.environment, roots: device.roots))
    }

    func attest(challenge: Data, server: URL) async throws -> Data {
        try await device.attestKey(keyID, challenge: challenge)
    }

    func post(_ body: Data, to url: URL, on server: DemoServer) async throws -> PinnedResponse {
        let headers: HeaderFields = try await device.signatureHeaders(keyID, method: .post, url: url, body: body)
        return try await server.pinnedClient().post(url, headers: headers, body: body)
    }
}

struct DemoTPM: DemoDevice {
    let summary: String
    let configuration: VerifierConfiguration
    let introduction: Data?
    let replayStep: AttestationFailure.Step = .replay
    private let service: DeviceAttestService
    private let key: DeviceKey

    /// The server is given the chip's endorsement key, since no maker's root is at hand.
    init(_ tpm: TPMDevice) async throws {
        service = DeviceAttestService(tpm: tpm)
        let introduction: Data = try await service.introduction()
        let hash = SPKIHash(digest: try EnrolmentIntroduction(encoding: introduction).endorsementKey.sha256())
        self.introduction = introduction
        key = try await service.generateKey()
        summary = "the TPM at \(tpm.tcti), whose endorsement key \(hash) is on the server's allow-list"
        configuration = VerifierConfiguration(endorsements: try EndorsementTrust(keyHashes: [hash]))
    }

    func attest(challenge: Data, server: URL) async throws -> Data {
        try await service.attestKey(key, challenge: challenge, server: server)
    }

    func post(_ body: Data, to url: URL, on server: DemoServer) async throws -> PinnedResponse {
        try await server.pinnedClient(middleware: [RequestSigningMiddleware(key: key, origins: [server.url("/")])])
            .post(url, body: body)
    }
}
