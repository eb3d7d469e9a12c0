import Foundation
import PinlatchAttest
import PinlatchTesting
import Testing

struct DeviceCheckCredentialsTests {
    private let apple: LoopbackApple
    private let token: Data = LoopbackApple.token
    private let keyID: String = LoopbackApple.keyID
    private let teamID: String = LoopbackApple.teamID

    init() async throws { apple = try await LoopbackApple() }

    @Test func aJWTIsReusedUntilItIsOldOrTheClockGoesBack() async throws {
        var counts: [Int] = []
        for minutes: Double in [0, 20, 9, 1, 29, -120] {
            apple.state.withLock { $0.now += minutes * 60 }
            try await apple.deviceCheck().validate(token: token)
            counts.append(Set(apple.authorizations).count)
        }
        #expect(counts == [1, 1, 1, 2, 2, 3])
        #expect(apple.authorizations.count == 6)
    }

    @Test func callsAtOneMomentShareAJWTAndItsRenewal() async throws {
        let (credentials, now): (DeviceCheckCredentials, Date) = (apple.credentials, Date())
        var refused: String?
        for _ in 0..<2 {
            let old: String? = refused
            let tasks: [Task<String, any Error>] = (0..<20).map { _ in
                Task { try await credentials.token(at: now, after: old) }
            }
            var tokens: Set<String> = []
            for task in tasks { tokens.insert(try await task.value) }
            #expect(tokens.count == 1 && tokens.first != old)
            refused = tokens.first
        }
    }

    @Test func aRefusedJWTIsRenewedOnce() async throws {
        apple.script([TestResponse(status: 401, text: "Authorization Token Expired")])
        for _ in 0..<2 { try await apple.deviceCheck().validate(token: token) }
        let sent: [String] = apple.authorizations
        try #require(sent.count == 3)
        #expect(sent[0] != sent[1] && sent[1] == sent[2])
    }

    @Test(arguments: 0..<3) func wrongCredentialsAreRefusedAndNotRenewedAtEachCall(part: Int) async throws {
        let wrong = try await DeviceCheckCredentials(
            key: SecretBytes(part == 0 ? TestKey().pem : apple.key.pem), keyID: part == 1 ? teamID : keyID,
            teamID: part == 2 ? keyID : teamID)
        let client: DeviceCheckClient = try apple.deviceCheck(as: wrong)
        for _ in 0..<3 {
            #expect(try await LoopbackApple.failure { try await client.validate(token: token) }?.code == .unauthorized)
        }
        #expect(apple.authorizations.count == 4 && Set(apple.authorizations).count == 2)
        try await apple.deviceCheck().validate(token: token)
    }

    /// One signature in 256 has an r or an s that DER writes in fewer than 32 bytes.
    @Test func shortNumbersArePadded() async throws {
        let key: DevicePublicKey = try await LoopbackApple.publicKey(of: apple.key)
        for hour in 0..<1500 {
            let now = Date(timeIntervalSince1970: Double(hour) * 3600)
            let jwt: String = try await apple.credentials.token(at: now)
            try #require(LoopbackApple.isValid(jwt: jwt, key: key, at: now))
        }
    }

    @Test func aBadKeyOrIDIsNamedAndNoSecretIsShown() async throws {
        for pem in ["", String(apple.key.pem.prefix(90)), try TestKey(.p384).pem] {
            let error: KeyError? = await #expect(throws: KeyError.self) {
                try await DeviceCheckCredentials(key: SecretBytes(pem), keyID: keyID, teamID: teamID)
            }
            #expect(error?.code == .badKey)
        }
        for id in ["", "KEY1234567\n", "key1234567", "KEY12345\"7"] {
            let error: AttestationSetupError? = await #expect(throws: AttestationSetupError.self) {
                try await DeviceCheckCredentials(key: SecretBytes(apple.key.pem), keyID: keyID, teamID: id)
            }
            #expect(error?.description.hasPrefix("teamID") == true)
        }
        await #expect(throws: AttestationSetupError.self) {
            try await apple.credentials.token(at: Date(timeIntervalSince1970: .nan))
        }
        let jwt: String = try await apple.credentials.token(at: Date())
        var shown: String = ""
        dump(apple.credentials, to: &shown)
        #expect(shown.contains(keyID) && !shown.contains(jwt))
    }
}
