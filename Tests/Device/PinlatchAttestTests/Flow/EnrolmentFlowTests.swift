import Foundation
import PinlatchAttestTesting
import Testing

struct EnrolmentFlowTests {
    let stage: FlowStage
    var verifier: DeviceVerifier { stage.verifier }

    init() throws { stage = try FlowStage() }

    @Test func anAppleKeyIsBoundWithItsReceipt() async throws {
        let id: String = try await stage.apple.generateKey()
        let key: EnrolledKey = try await stage.enrolApple(id)
        #expect(key.id == id && key.account == "ann" && key.kind == .appAttestDevelopment && key.receipt != nil)
        #expect(try await verifier.store.keys(ofAccount: "ann") == [key])
    }

    @Test func aChallengeIsAnsweredOnceAndByItsAccount() async throws {
        let (challenge, answer): (Data, Data) = try await answered()
        #expect(try await enrol(answer, challenge, account: "eve") == .challenge)
        #expect(try await enrol(answer, Data(count: 32)) == .challenge)
        #expect(try await enrol(answer, challenge) == nil)
        #expect(try await enrol(answer, challenge) == .challenge)
        #expect(try await enrol(answer, verifier.issueChallenge(for: "ann")) == .nonce)
    }

    @Test func anAccountsNameDoesNotRunIntoItsChallenge() async throws {
        let challenge: Data = try await verifier.issueChallenge(for: "ann")
        let shifted = Data("n".utf8) + challenge
        #expect(try await FlowStage.step { try await verifier.spend(challenge: shifted, account: "an") } == .challenge)
        try await verifier.spend(challenge: challenge, account: "ann")
    }

    @Test func aFailedAnswerSpendsTheChallenge() async throws {
        let (challenge, answer): (Data, Data) = try await answered()
        #expect(try await enrol(answer.dropLast(), challenge) == .malformed)
        #expect(try await enrol(answer, challenge) == .challenge)
    }

    @Test(arguments: [(300, nil), (301, .challenge)] as [(TimeInterval, AttestationFailure.Step?)])
    func aChallengeExpires(after seconds: TimeInterval, step: AttestationFailure.Step?) async throws {
        let challenge: Data = try await verifier.issueChallenge(for: "ann")
        stage.advance(seconds)
        let answer: Data = try await stage.apple.attestKey(stage.apple.generateKey(), challenge: challenge)
        #expect(try await enrol(answer, challenge) == step)
    }

    @Test func aKeyStaysWithOneAccountAndKeepsItsCounter() async throws {
        let id: String = try await stage.enrolApple().id
        let request: FlowStage.Request = try await stage.request(byApple: id)
        #expect(try await stage.step(of: request) == nil)
        #expect(try await FlowStage.step { try await stage.enrolApple(id, account: "eve") } == .keyTaken)
        #expect(try await stage.enrolApple(id).counter == 1)
        #expect(try await stage.step(of: request) == .counter)
        #expect(try await verifier.store.revoke(key: id))
        #expect(try await FlowStage.step { try await stage.enrolApple(id) } == .revoked)
    }

    @Test func registeringTakesNoOtherKeysPlace() async throws {
        let attested: EnrolledKey = try await stage.enrolApple()
        let fresh: DevicePublicKey = try await DeviceKey.generate(in: .software).publicKey
        for (key, id) in [(attested.publicKey, attested.id), (attested.publicKey, "other"), (fresh, attested.id)] {
            let step: AttestationFailure.Step? = try await FlowStage.step {
                try await verifier.register(unattested: key, id: id, account: "ann")
            }
            #expect(step == .keyTaken)
        }
        #expect(try await verifier.register(unattested: fresh, id: "other", account: "ann").kind == .unattested)
        await #expect(throws: AttestationSetupError.self) {
            try await verifier.register(unattested: fresh, id: "é", account: "ann")
        }
    }

    @Test func aPlatformThatIsNotSetUpIsRefused() async throws {
        let bare: DeviceVerifier = try stage.other { $0.appAttest = nil }
        let (challenge, answer): (Data, Data) = try await answered()
        let apple: AttestationFailure.Step? = try await FlowStage.step {
            try await bare.enrol(attestation: answer, challenge: challenge, account: "ann")
        }
        #expect(apple == .platform)
        #expect(
            try await FlowStage.step { try await bare.issueChallenge(for: "ann", introduction: answer) } == .platform)
    }

    @Test func aRefreshedReceiptIsVerifiedAndKept() async throws {
        let (key, other): (EnrolledKey, EnrolledKey) = (try await stage.enrolApple(), try await stage.enrolApple())
        let receipt: Data = try stage.apple.refreshedReceipt(for: key.id, riskMetric: 7)
        #expect(try await FlowStage.step { try await verifier.update(receipt: receipt, ofKey: other.id) } == .receipt)
        #expect(try await verifier.store.key(id: other.id) == other)
        #expect(try await verifier.update(receipt: receipt, ofKey: key.id).riskMetric == 7)
        #expect(try await verifier.store.key(id: key.id)?.receipt == receipt)
    }

    @Test func theServersOwnMistakesAreNoRefusals() async throws {
        for account in ["", String(repeating: "a", count: 1_025)] {
            await #expect(throws: AttestationSetupError.self) { try await verifier.issueChallenge(for: account) }
        }
        let times: [WritableKeyPath<VerifierConfiguration, Duration>] = [
            \.challengeLifetime, \.maximumAge, \.clockSkew,
        ]
        for time in times {
            for value in [Duration.zero, .seconds(-1), .seconds(86_401), .seconds(Int64.max)] {
                #expect(throws: AttestationSetupError.self) { try stage.other { $0[keyPath: time] = value } }
            }
            _ = try stage.other { $0[keyPath: time] = .seconds(86_400) }
        }
        let key: EnrolledKey = try await stage.enrolApple()
        await #expect(throws: AttestationSetupError.self) { try await verifier.bits(of: key) }
        await #expect(throws: AttestationSetupError.self) {
            try await stage.other { $0.publicURL = nil }.verify(stage.request(byApple: key.id))
        }
    }

    private func answered() async throws -> (challenge: Data, answer: Data) {
        let challenge: Data = try await verifier.issueChallenge(for: "ann")
        return (challenge, try await stage.apple.attestKey(stage.apple.generateKey(), challenge: challenge))
    }

    private func enrol(_ answer: Data, _ challenge: Data, account: String = "ann") async throws
        -> AttestationFailure.Step?
    {
        try await FlowStage.step {
            try await verifier.enrol(attestation: answer, challenge: challenge, account: account)
        }
    }
}
