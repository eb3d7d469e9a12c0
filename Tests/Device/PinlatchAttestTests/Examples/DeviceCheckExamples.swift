import Foundation
import PinlatchAttest
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// The code in docs/attestation.md.
struct DeviceCheckExamples {
    @Test func aTrialIsGivenOnceAndAReceiptIsRefreshed() async throws {
        let (apple, folder): (LoopbackApple, ScratchFolder) = (try await LoopbackApple(), try ScratchFolder())
        let keyFile: URL = try folder.write("AuthKey_KEY1234567.p8", apple.key.pem)
        let (token, receipt): (Data, Data) = (LoopbackApple.token, LoopbackApple.receipt)

        let credentials = try await DeviceCheckCredentials(keyFile: keyFile, keyID: "KEY1234567", teamID: "TEAM123456")
        let deviceCheck = try DeviceCheckClient(credentials: credentials, environment: .production)
        let fraudMetric = try FraudMetricClient(credentials: credentials, environment: .production)

        // Those two are never called.
        #expect(deviceCheck.baseURL != fraudMetric.baseURL)
        let local: DeviceCheckClient = try apple.deviceCheck(as: credentials)
        #expect(try await !claimTrial(local, token: token))
        #expect(try await claimTrial(local, token: token))
        #expect(try await refresh(apple.fraudMetric(), receipt: receipt) == LoopbackApple.refreshed)
    }

    #if SQLite
        @Test func anAccountsKeysAreRevoked() async throws {
            let file = try StoreFile()
            let storeURL: URL = file.url
            #expect(try await file.open().bind(StoreFile.key("k")))

            let store = try await SQLiteAttestationStore(at: storeURL)
            for key in try await store.keys(ofAccount: "ann") {
                _ = try await store.revoke(key: key.id)
            }

            #expect(try await file.open().key(id: "k")?.isRevoked == true)
        }
    #endif

    private func claimTrial(_ deviceCheck: DeviceCheckClient, token: Data) async throws -> Bool {
        let hadTrial = try await deviceCheck.bits(forToken: token)?.bit0 ?? false
        if !hadTrial { try await deviceCheck.setBits(forToken: token, bit0: true) }
        return hadTrial
    }

    private func refresh(_ fraudMetric: FraudMetricClient, receipt: Data) async throws -> Data? {
        let answer = try await fraudMetric.refresh(receipt: receipt)
        return answer.receipt
    }
}
