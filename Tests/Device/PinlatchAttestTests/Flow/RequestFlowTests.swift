import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL
import Testing

@testable import PinlatchAttest

struct RequestFlowTests {
    let stage: FlowStage
    var verifier: DeviceVerifier { stage.verifier }

    init() throws { stage = try FlowStage() }

    @Test(arguments: [false, true])
    func aRequestPassesOnceAndOnlyUnchanged(isApple: Bool) async throws {
        let request: FlowStage.Request = try await signed(isApple: isApple)
        let changes: [((inout FlowStage.Request) throws -> Void, AttestationFailure.Step)] = [
            ({ $0.method = "PUT" }, .signature), ({ $0.target = "/orders?page=3" }, .signature),
            ({ $0.body = Data() }, .contentDigest), ({ $0.headers = [] }, .unsigned),
            (
                { request in
                    request.body = Data("nine".utf8)
                    request.headers.removeAll { $0.name == "Content-Digest" }
                    request.headers.append(
                        ("Content-Digest", SignatureDraft.contentDigest(sha256: try request.body.sha256())))
                }, .signature
            ),
        ]
        for (change, step) in changes {
            var changed: FlowStage.Request = request
            try change(&changed)
            #expect(try await stage.step(of: changed) == step)
        }
        let elsewhere: DeviceVerifier = try stage.other { $0.publicURL = URL(string: "https://other.example.com") }
        #expect(try await FlowStage.step { try await elsewhere.verify(request) } == .signature)
        #expect(try await verifier.verify(request).account == "ann")
        #expect(try await stage.step(of: request) == (isApple ? .counter : .replay))
    }

    @Test(arguments: [false, true], [(300, true), (301, false), (-60, true), (-61, false)] as [(TimeInterval, Bool)])
    func aSignatureHoldsForItsAge(isApple: Bool, when: (age: TimeInterval, passes: Bool)) async throws {
        let request: FlowStage.Request = try await signed(isApple: isApple)
        stage.advance(when.age)
        #expect(try await stage.step(of: request) == (when.passes ? nil : .age))
    }

    @Test func aSignatureInDERIsNamedAsSuch() async throws {
        let key: DeviceKey = try await stage.registeredKey()
        func request(_ encode: (Data) throws -> Data) async throws -> FlowStage.Request {
            var request = FlowStage.Request()
            request.headers = Array(
                try await SignatureDraft.headers(
                    method: .post, url: FlowStage.url(of: request), body: request.body, keyID: key.publicKey.keyID,
                    algorithm: nil, created: stage.now, nonce: "1"
                ) { try encode(await key.signature(for: $0)) })
            return request
        }
        let failure: AttestationFailure? = await #expect(throws: AttestationFailure.self) {
            try await verifier.verify(request { $0 })
        }
        #expect(failure?.step == .signature && failure?.reason.contains("not DER") == true)
        #expect(try await verifier.verify(request { try P256Signature.raw(fromDER: $0) }).account == "ann")
    }

    @Test(arguments: [false, true])
    func aRevokedKeyIsRefused(isApple: Bool) async throws {
        let request: FlowStage.Request = try await signed(isApple: isApple)
        for key in try await verifier.store.keys(ofAccount: "ann") { _ = try await verifier.store.revoke(key: key.id) }
        #expect(try await stage.step(of: request) == .revoked)
        #expect(try await stage.step(of: signed(isApple: isApple)) == nil)
    }

    @Test func aKeySignsOnlyUnderItsOwnID() async throws {
        let (ann, eve): (DeviceKey, DeviceKey) = (
            try await stage.registeredKey(), try await stage.registeredKey(account: "eve")
        )
        #expect(try await stage.step(of: stage.request(by: eve, keyID: ann.publicKey.keyID)) == .signature)
        #expect(try await stage.step(of: stage.request(by: eve, keyID: stage.enrolApple().id)) == .signature)
        #expect(try await stage.step(of: stage.request(by: eve, keyID: "nobody")) == .unknownKey)
        #expect(try await verifier.verify(stage.request(by: eve)).account == "eve")
    }

    @Test func aKeyOfAnotherEnvironmentOrAnUnknownKindIsRefused() async throws {
        let request: FlowStage.Request = try await signed(isApple: true)
        let production: DeviceVerifier = try stage.other {
            $0.appAttest = try AppAttestVerifier(appID: stage.apple.appID, environment: .production)
        }
        #expect(try await FlowStage.step { try await production.verify(request) } == .environment)
        #expect(try await stage.step(of: request) == nil)

        let key = try await DeviceKey.generate(in: .software)
        let later = EnrolledKey(
            id: "later", account: "ann", kind: EnrolledKey.Kind(rawValue: "later"), publicKey: key.publicKey,
            enrolledAt: stage.now)
        #expect(try await verifier.store.bind(later))
        #expect(try await stage.step(of: stage.request(by: key, keyID: "later")) == .platform)
    }

    @Test(arguments: [false, true])
    func anAssertionPassesOnceAndOnlyForItsData(isApple: Bool) async throws {
        let data = Data("pay".utf8)
        let (id, assertion): (String, Data)
        if isApple {
            id = try await stage.enrolApple().id
            assertion = try await stage.apple.generateAssertion(id, clientData: data)
        } else {
            let key: DeviceKey = try await stage.registeredKey()
            (id, assertion) = (
                try key.publicKey.keyID,
                try await DeviceAssertion.encoding(by: key, for: data, server: RequestTarget(FlowStage.root))
            )
        }
        #expect(try await step(of: assertion, id, Data("pay!".utf8)) == .signature)
        #expect(try await step(of: assertion.prefix(20), id, data) == .malformed)
        #expect(try await step(of: assertion, "", data) == .unknownKey)
        #expect(try await step(of: assertion, id, data) == nil)
        #expect(try await step(of: assertion, id, data) == (isApple ? .counter : .replay))
    }

    @Test(arguments: [(300, nil), (301, .age), (-61, .age)] as [(TimeInterval, AttestationFailure.Step?)])
    func aLinuxAssertionIsDated(age: TimeInterval, expected: AttestationFailure.Step?) async throws {
        let key: DeviceKey = try await stage.registeredKey()
        let assertion: Data = try await DeviceAssertion.encoding(
            by: key, for: Data(), server: RequestTarget(FlowStage.root), at: stage.now - age)
        #expect(try await step(of: assertion, key.publicKey.keyID, Data()) == expected)
    }

    @Test func aLinuxAssertionPassesOnlyAtItsServer() async throws {
        let key = try await stage.registeredKey()
        let id = try key.publicKey.keyID
        var foreign = try await DeviceAssertion.encoding(
            by: key, for: Data(), server: RequestTarget("https://other.example.com"))
        #expect(try await step(of: foreign, id, Data()) == .signature)
        let other = try stage.other { $0.publicURL = URL(string: "https://other.example.com/v1") }
        #expect(try await other.verify(assertion: foreign, keyID: id, clientData: Data()).id == id)
        await #expect(throws: AttestationSetupError.self) {
            try await stage.other { $0.publicURL = nil }.verify(assertion: foreign, keyID: id, clientData: Data())
        }
        foreign[3] = 1
        #expect(try await step(of: foreign, id, Data()) == .signature)

        // A device that has not been updated is not stranded.
        let head = foreign.prefix(9) + Data(count: 16)
        #expect(try await step(of: head + key.signature(for: head + Data().sha256()), id, Data()) == nil)
    }

    @Test func appleRequestsMayOvertakeEachOther() async throws {
        let id = try await stage.enrolApple().id
        var requests: [FlowStage.Request] = []
        for _ in 0..<66 { requests.append(try await stage.request(byApple: id)) }
        var steps: [AttestationFailure.Step?] = []
        for index in [65, 1, 1, 0, 64, 65] { steps.append(try await stage.step(of: requests[index])) }
        #expect(steps == [nil, nil, .counter, .counter, nil, .counter])
    }

    private func signed(isApple: Bool) async throws -> FlowStage.Request {
        if isApple { return try await stage.request(byApple: stage.enrolApple().id) }
        return try await stage.request(by: stage.registeredKey())
    }

    private func step(of assertion: Data, _ id: String, _ data: Data) async throws -> AttestationFailure.Step? {
        try await FlowStage.step { try await verifier.verify(assertion: assertion, keyID: id, clientData: data) }
    }
}
