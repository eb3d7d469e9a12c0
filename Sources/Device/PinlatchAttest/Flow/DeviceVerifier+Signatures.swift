import FoundationEssentials

extension DeviceVerifier {
    /// Verifies a signed request (RFC 9421), once, and returns the key that signed it.
    ///
    /// - Parameters:
    ///   - method: The request's method.
    ///   - target: Its path and query as they arrived, still percent-encoded.
    ///   - headers: Its headers, in their order.
    ///   - body: Its whole body, before any `Content-Encoding` is undone.
    /// - Returns: The key. Act for its `account`, and for no other that the request names.
    public func verify(method: String, target: String, headers: [(name: String, value: String)], body: Data)
        async throws -> EnrolledKey
    {
        guard let publicURL else {
            throw AttestationSetupError("a signature covers the server's URL; set `publicURL` in the configuration")
        }
        let signed = try RequestSignature(
            method: method, targetURI: publicURL.targetURI(for: target), headers: headers, body: body)
        try lifetimes.checkAge(created: signed.created, expires: signed.expires, at: configuration.now())
        let key: EnrolledKey = try await liveKey(id: signed.keyID)
        if try key.signsByAppAttest {
            guard signed.algorithm == nil else {
                throw AttestationFailure(.signature, "an App Attest key signs by assertions; leave out `alg`")
            }
            return try await count(signed.signature, by: key, clientData: signed.base)
        }
        try signed.checkSignature(by: key.publicKey)
        try await spend(nonce: signed.nonce.utf8, of: key, created: signed.created)
        return key
    }

    /// Verifies what `generateAssertion` returned on an Apple or a Linux device, once, and returns the key.
    ///
    /// An Apple device's assertion has no date. To know that it is recent, have a challenge put in `clientData`, and
    /// pass that to `spend(challenge:account:)` afterwards.
    public func verify(assertion: Data, keyID: String, clientData: Data) async throws -> EnrolledKey {
        let key: EnrolledKey = try await liveKey(id: keyID)
        if try key.signsByAppAttest { return try await count(assertion, by: key, clientData: clientData) }
        guard let read = DeviceAssertion(encoding: assertion) else {
            throw AttestationFailure(
                .malformed, "this is not a Linux device's assertion; send what generateAssertion returned, whole")
        }
        try lifetimes.checkAge(created: read.created, at: configuration.now())
        guard publicURL != nil || !read.namesServer else {
            throw AttestationSetupError("an assertion names its server; set `publicURL` in the configuration")
        }
        let message: Data = try read.message(for: clientData, server: publicURL?.whole)
        guard key.publicKey.isValidSignature(read.signature, for: message) else {
            throw AttestationFailure(
                .signature, "the key did not sign this data for this server; pass the same bytes and URL at both ends")
        }
        try await spend(nonce: read.nonce, of: key, created: read.created)
        return key
    }

    /// Spends an App Attest assertion's counter, and returns the key as it then is.
    private func count(_ assertion: Data, by key: EnrolledKey, clientData: Data) async throws -> EnrolledKey {
        var key: EnrolledKey = key
        let counter: UInt32 = try appAttest(for: key).verifyAssertion(
            assertion, publicKey: key.publicKey, clientData: clientData, after: 0
        ).counter
        key.counter = max(key.counter, counter)
        if try await store.spendCounter(counter, ofKey: key.id) { return key }
        _ = try await liveKey(id: key.id)
        throw AttestationFailure(
            .counter, "the counter \(counter) is spent, or was overtaken by more than 64; make a new assertion")
    }

    private func spend(nonce: some Sequence<UInt8>, of key: EnrolledKey, created: Date) async throws {
        let id: Data = try Self.storeID(of: nonce, owner: key.id)
        try await pruneIfDue(at: configuration.now())
        guard try await store.spendNonce(id: id, expiry: lifetimes.nonceExpiry(created: created)) else {
            throw AttestationFailure(.replay, "this signature has been used; sign each request anew")
        }
        // A replay that waited long enough for the store would find its first use pruned.
        try lifetimes.checkAge(created: created, at: configuration.now())
    }
}

extension EnrolledKey {
    /// A later release that shares the store may have bound a kind whose rules are unknown here.
    fileprivate var signsByAppAttest: Bool {
        get throws(AttestationFailure) {
            if kind == .tpm || kind == .unattested { return false }
            if kind == .appAttest || kind == .appAttestDevelopment { return true }
            throw AttestationFailure(.platform, "the key's kind, \(kind.rawValue), is unknown; update the server")
        }
    }
}
