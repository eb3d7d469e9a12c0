import Foundation
import PinlatchAttestTesting
import PinlatchTestSupport
import Testing

/// The code of docs/attestation.md.
struct AttestationExamples {
    struct Server {
        let verifier: DeviceVerifier
        let account: String = "ann"

        init(storeURL: URL, makerRoots: [X509Certificate]) async throws {
            let configuration = VerifierConfiguration(
                publicURL: URL(string: "https://api.example.com"),
                appAttest: try AppAttestVerifier(appID: "ABCDE12345.com.example.app", environment: .production),
                endorsements: try EndorsementTrust(roots: makerRoots))
            let store = try await SQLiteAttestationStore(at: storeURL)
            let verifier = try DeviceVerifier(store: store, configuration: configuration)
            self.verifier = verifier
        }

        func challenge(introduction: Data?) async throws -> Data {
            // POST /challenge
            let challenge = try await verifier.issueChallenge(for: account, introduction: introduction)
            return challenge
        }

        func enrol(attestation: Data, challenge: Data) async throws {
            // POST /enrol
            let enrolled = try await verifier.enrol(attestation: attestation, challenge: challenge, account: account)
            #expect(enrolled.kind == .tpm)
        }

        func answer(_ method: String, _ target: String, _ headers: [(name: String, value: String)], _ body: Data)
            async throws -> (Int, String)
        {
            do {
                let key = try await verifier.verify(method: method, target: target, headers: headers, body: body)
                return (200, "hello, \(key.account)")
            } catch let failure as AttestationFailure {
                return (401, failure.description)
            }
        }

        func account(of assertion: Data, keyID: String, clientData: Data) async throws -> String {
            let key = try await verifier.verify(assertion: assertion, keyID: keyID, clientData: clientData)
            return key.account
        }
    }

    #if TPM && SQLite
        @Test(.enabled(if: SoftwareTPM.canBeManufactured))
        func aLinuxDeviceEnrols() async throws {
            let chip = try await SoftwareTPM.manufactured()
            let tpm = TPMDevice(tcti: chip.tcti)
            let file = try StoreFile()
            let publicURL: URL = try FlowStage.publicURL
            let keyFile: URL = file.folder.url.appending(path: "device.key")
            let api = try await Server(storeURL: file.url, makerRoots: chip.endorsementRoots)

            let service = DeviceAttestService(tpm: tpm)  // `.system` by default
            let key = try await service.generateKey()
            try key.write(to: keyFile)

            let challenge = try await api.challenge(introduction: service.introduction())
            let attestation = try await service.attestKey(key, challenge: challenge, server: publicURL)
            try await api.enrol(attestation: attestation, challenge: challenge)

            var configuration = ClientConfiguration()
            configuration.middleware = [try RequestSigningMiddleware(key: key, origins: [publicURL])]

            let request: FlowStage.Request = try await FlowStage().request(by: key)
            for status in [200, 401] {
                #expect(try await api.answer(request.method, request.target, request.headers, request.body).0 == status)
            }
            let clientData = Data()
            let assertion = try await service.generateAssertion(key, clientData: clientData, server: publicURL)
            #expect(try await api.account(of: assertion, keyID: key.publicKey.keyID, clientData: Data()) == "ann")
            try await chip.stop()
            withExtendedLifetime(file) {}
        }
    #endif

    func manyServers() async throws -> some AttestationStore {
        let store = try await PostgreSQLAttestationStore(
            connection: "postgresql://api@db.example.com/devices?sslrootcert=/etc/api/db-ca.pem")
        return store
    }

    func emptyStore() async throws -> some AttestationStore { MemoryAttestationStore() }

    @Test(arguments: StoreContract.all) func myStoreKeeps(rule: StoreContract) async throws {
        try await rule.check(emptyStore())
    }

    @Test func aFakeAppleDeviceEnrols() async throws {
        let api: URL = try #require(URL(string: "https://api.example.com"))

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
        #expect(key.account == "ann" && key.counter == 1)
    }
}
