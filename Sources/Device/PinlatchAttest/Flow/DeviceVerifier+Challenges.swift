import FoundationEssentials

extension DeviceVerifier {
    /// Issues a challenge that this account can answer once, within `challengeLifetime`.
    ///
    /// - Parameters:
    ///   - account: Whom the server has authenticated, in 1 to 1,024 bytes. Each call adds a row to the store, so limit
    ///     their rate.
    ///   - introduction: For the enrolment of a Linux device, what its `DeviceAttestService.introduction()` returned.
    ///     Without one the challenge is 32 random bytes, as an Apple device needs.
    public func issueChallenge(for account: String, introduction: Data? = nil) async throws -> Data {
        try Self.check(account: account)
        let now: Date = configuration.now()
        let random: Data = try SecretBytes.random(count: 32).data
        let (challenge, state): (Data, Data) =
            try introduction.map { try endorsements().trust.challenge(for: $0, nonce: random, at: now) } ?? (
                random, Data()
            )
        try await pruneIfDue(at: now)
        try await store.addChallenge(
            id: Self.storeID(of: challenge, owner: account), state: state, expiry: now + lifetimes.challengeLifetime)
        return challenge
    }

    /// Spends a challenge that a verified assertion or request holds, which shows that it was made after the challenge.
    ///
    /// `enrol` spends its own.
    public func spend(challenge: Data, account: String) async throws {
        _ = try await state(spending: challenge, account: account)
    }

    /// What was kept with the challenge, which is empty unless it is a TPM's.
    func state(spending challenge: Data, account: String) async throws -> Data {
        try Self.check(account: account)
        guard let kept = try await store.spendChallenge(id: Self.storeID(of: challenge, owner: account)) else {
            throw AttestationFailure(
                .challenge, "the challenge is spent, expired, or not this account's; ask for a new one")
        }
        guard configuration.now() <= kept.expiry else {
            throw AttestationFailure(.challenge, "the challenge has expired; ask for a new one")
        }
        return kept.state
    }

    func endorsements() throws(AttestationFailure) -> (trust: EndorsementTrust, server: RequestTarget) {
        guard let trust = configuration.endorsements, let publicURL else {
            throw AttestationFailure(.platform, "this server enrols no TPMs; it would need `endorsements`")
        }
        return (trust, publicURL.whole)
    }

    /// An empty name is most likely a caller who is not signed in.
    static func check(account: String) throws(AttestationSetupError) {
        guard (1...1_024).contains(account.utf8.count) else {
            throw AttestationSetupError("an account's name has 1 to 1,024 bytes; pass the signed-in user's ID")
        }
    }
}
