import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import Testing

struct FakeAppleDeviceTests {
    @Test(arguments: [AppAttestEnvironment.development, .production])
    func itIsAcceptedOnlyUnderItsOwnRoots(environment: AppAttestEnvironment) async throws {
        let device = try FakeAppleDevice(environment: environment)
        let keyID: String = try await device.generateKey()
        let object: Data = try await device.attestKey(keyID, clientDataHash: AppleStage.hash)
        let receipt: Data = try device.refreshedReceipt(for: keyID, riskMetric: 7)
        let own = try AppAttestVerifier(
            appID: device.appID, environment: environment, roots: device.roots)
        let key: DevicePublicKey = try own.verifyAttestation(object, keyID: keyID, clientDataHash: AppleStage.hash)
            .publicKey
        let refreshed: AppAttestReceipt = try own.verifyReceipt(receipt, publicKey: key)
        #expect(refreshed.type == .refreshed && refreshed.riskMetric == 7 && refreshed.notBefore != nil)

        for other in [
            try AppAttestVerifier(appID: device.appID, environment: environment),
            try AppAttestVerifier(appID: device.appID, environment: environment, roots: FakeAppleDevice().roots),
        ] {
            expectAppleRefusal(.chain, "the root did not sign") {
                try other.verifyAttestation(object, keyID: keyID, clientDataHash: AppleStage.hash)
            }
            expectAppleRefusal(.receipt, "the root did not sign") { try other.verifyReceipt(receipt, publicKey: key) }
        }
    }

    @Test func devicesMayShareAnAuthorityAndEachKeyCounts() async throws {
        let stage = try AppleStage()
        let device = try FakeAppleDevice(authority: stage.device.authority, now: { AppleStage.now })
        for _ in 1...2 {
            let keyID: String = try await device.generateKey()
            let object: Data = try await device.attestKey(keyID, clientDataHash: AppleStage.hash)
            let key: DevicePublicKey = try stage.verify(attestation: object).publicKey
            for count: UInt32 in 1...2 {
                let assertion: Data = try await device.generateAssertion(keyID, clientDataHash: Data().sha256())
                #expect(
                    try stage.verifier.verifyAssertion(assertion, publicKey: key, clientData: Data(), after: 0).counter
                        == count
                )
            }
        }
    }

    @Test func aMistakeInItsUseSaysWhatToDo() async throws {
        let device = try FakeAppleDevice()
        let keyID: String = try await device.generateKey()
        let unknown: AttestationSetupError? = await #expect(throws: AttestationSetupError.self) {
            try await device.attestKey("other", clientDataHash: Data())
        }
        #expect(unknown?.description.contains("use an ID from its generateKey") == true)
        for (metric, words) in [(1, "call attestKey first"), (-1, "give 0 or more")] {
            let error: AttestationSetupError? = #expect(throws: AttestationSetupError.self) {
                try device.refreshedReceipt(for: keyID, riskMetric: metric)
            }
            #expect(error?.description.contains(words) == true)
        }
    }
}
