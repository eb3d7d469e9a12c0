import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

extension UpdateSigningKey {
    /// Makes a signed update of a policy file: a DSSE envelope, ready to be served at the policy's `Updates > URL`.
    ///
    /// It holds the three policy keys alone, with each file inline and no client identity. Of a file of certificates
    /// or CRLs only those are copied, so a private key beside them stays behind.
    ///
    /// - Parameters:
    ///   - url: A local file.
    ///   - now: The time at which the update must be acceptable.
    ///   - onWarning: Gets the policy's warnings, and one more if this key is not among its `SigningKeys`.
    /// - Throws: If the policy doesn't load, or no app would accept it.
    public func sign(policyAt url: URL, at now: Date = Date(), onWarning: (PolicyFinding) -> Void = { _ in })
        throws(PolicyError) -> Data
    {
        try sign(Data(policyAt: url), file: url.lastPathComponent, access: .beside(url), at: now, onWarning: onWarning)
    }

    /// The same for a property list in memory, whose relative paths start from `folder`.
    public func sign(
        plist: Data, relativeTo folder: URL? = nil, at now: Date = Date(),
        onWarning: (PolicyFinding) -> Void = { _ in }
    ) throws(PolicyError) -> Data {
        try sign(plist, file: nil, access: .local(in: folder), at: now, onWarning: onWarning)
    }

    /// Adds this key's signature to an update that another has signed, for a policy with a `Threshold`. The others stay.
    ///
    /// - Throws: If it is no update, or no app would accept it.
    public func addSignature(to update: Data, at now: Date = Date(), onWarning: (PolicyFinding) -> Void = { _ in })
        throws(PolicyError) -> Data
    {
        let envelope: UpdateEnvelope
        do { envelope = try UpdateEnvelope(update: update) } catch { throw PolicyError(file: nil, message: "\(error)") }
        let policy = try TransportPolicy(plist: envelope.payload, file: "update", access: .inlineOnly, at: now)
        return try sign(envelope, of: policy, file: "update", at: now, onWarning: onWarning)
    }

    /// Signs any bytes, with no check.
    package func envelope(around payload: Data) throws(OpenSSLError) -> Data {
        try signed(UpdateEnvelope(payload: payload, signatures: [])).json
    }

    /// Ed25519 gives the same signature each time, so signing twice changes nothing.
    private func signed(_ envelope: UpdateEnvelope) throws(OpenSSLError) -> UpdateEnvelope {
        let own: Data = try key.issuedSignature(
            of: UpdateEnvelope.message(for: envelope.payload), digest: "", usesPSS: false)
        guard !envelope.signatures.contains(where: { $0.bytes == own }) else { return envelope }
        return UpdateEnvelope(
            payload: envelope.payload, signatures: envelope.signatures + [(own, try publicKey.der.sha256().hex)])
    }

    package func sign(
        _ plist: Data, file: String?, access: FileAccess, at now: Date, onWarning: (PolicyFinding) -> Void
    )
        throws(PolicyError) -> Data
    {
        let draft = try UpdateDraft(plist: plist, file: file, access: access, at: now)
        let update: Data = try sign(
            UpdateEnvelope(payload: draft.payload, signatures: []), of: draft.policy, file: file, at: now,
            onWarning: onWarning)
        if let threshold = draft.policy.updates?.threshold, threshold > 1 {
            onWarning(
                PolicyFinding(
                    warningIn: file, keyPath: "Pinlatch > Updates > Threshold",
                    message: "asks for \(threshold) signatures, and this is the first; sign the result with another key"
                ))
        }
        return update
    }

    private func sign(
        _ envelope: UpdateEnvelope, of policy: TransportPolicy, file: String?, at now: Date,
        onWarning: (PolicyFinding) -> Void
    ) throws(PolicyError) -> Data {
        guard let source = policy.updates else {
            throw PolicyError(
                file: file,
                message: "no app would accept this update; add Pinlatch > Updates as the app's policy has it"
            )
        }
        // The very bytes to be published are put to a stand-in for the oldest app that could take them.
        let app = try TransportPolicy(
            updates: UpdateSource(url: source.url, signingKeys: [publicKey]), at: now)
        let update: Data
        do { update = try signed(envelope).json } catch { throw PolicyError(file: file, message: "\(error)") }
        do { _ = try app.applying(update: update, over: 0, at: now) } catch {
            throw PolicyError(file: file, message: "no app would accept this update: \(error)")
        }
        policy.warnings.forEach(onWarning)
        if !source.signingKeys.contains(publicKey) {
            onWarning(
                PolicyFinding(
                    warningIn: file, keyPath: "Pinlatch > Updates > SigningKeys",
                    message: "does not list the key that signed, \(publicKey); an app rejects the update unless its "
                        + "bundled policy does"))
        }
        return update
    }
}
