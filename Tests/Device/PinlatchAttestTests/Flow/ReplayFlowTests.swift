import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import PinlatchSupport
import Testing

struct ReplayFlowTests {
    #if SQLite
        @Test(arguments: [false, true])
        func ofAHundredCopiesFromTwoProcessesOnePasses(isApple: Bool) async throws {
            let file = try StoreFile()
            let stage = try FlowStage(store: await file.open())
            let request: FlowStage.Request =
                isApple
                ? try await stage.request(byApple: stage.enrolApple().id)
                : try await stage.request(by: stage.registeredKey())
            let words: [String] =
                ["request", FlowStage.root, stage.apple.appID, request.target, "ten"]
                + request.headers.flatMap { [$0.name, $0.value] }
            #expect(try await file.race(words) == ["won": 1, isApple ? "counter" : "replay": 99])
        }
    #endif

    @Test func expiredEntriesArePrunedAndLiveOnesKept() async throws {
        let stage = try FlowStage()
        let key: DeviceKey = try await stage.registeredKey()
        let challenge: Data = try await stage.verifier.issueChallenge(for: "ann")
        let request: FlowStage.Request = try await stage.request(by: key)
        #expect(try await stage.step(of: request) == nil)

        // A server whose clock is ahead by the whole skew prunes at the signature's last moment.
        stage.advance(300)
        let ahead: DeviceVerifier = try stage.other { [later = stage.now + 60] in $0.now = { later } }
        _ = try await ahead.issueChallenge(for: "ann")
        #expect(try await stage.step(of: request) == .replay)

        // Only a clock that is set back can show that they are gone.
        stage.advance(61)
        #expect(try await stage.step(of: stage.request(by: key)) == nil)
        stage.advance(-361)
        #expect(try await stage.step(of: request) == nil)
        let spent: AttestationFailure.Step? = try await FlowStage.step {
            try await stage.verifier.spend(challenge: challenge, account: "ann")
        }
        #expect(spent == .challenge)
    }

    @Test func aReplayThatOutwaitsItsNonceIsTooOld() async throws {
        let stage = try FlowStage()
        let request: FlowStage.Request = try await stage.request(by: stage.registeredKey())
        #expect(try await stage.step(of: request) == nil)
        let times = Locked<[Date]>([stage.now])
        let slow: DeviceVerifier = try stage.other { [late = stage.now + 400] in
            $0.now = { times.withLock { $0.popLast() } ?? late }
        }
        #expect(try await FlowStage.step { try await slow.verify(request) } == .age)
    }

    @Test func oneKeysNonceDoesNotBlockAnothers() async throws {
        let stage = try FlowStage()
        for _ in 0..<2 {
            let key: DeviceKey = try await stage.registeredKey()
            var request = FlowStage.Request()
            let headers: HeaderFields = try await SignatureDraft.headers(
                method: .post, url: FlowStage.url(of: request), body: request.body, keyID: key.publicKey.keyID,
                algorithm: nil, created: stage.now, nonce: "1"
            ) { try P256Signature.raw(fromDER: await key.signature(for: $0)) }
            request.headers = Array(headers)
            #expect(try await stage.step(of: request) == nil)
        }
    }
}
