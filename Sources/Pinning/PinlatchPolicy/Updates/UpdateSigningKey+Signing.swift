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
        let plist: Data
        do { plist = try Data(readingFile: url) } catch {
            throw PolicyError(file: url.lastPathComponent, message: error.description)
        }
        let folder: URL = url.absoluteURL.deletingLastPathComponent()
        return try sign(plist, file: url.lastPathComponent, in: folder, at: now, onWarning: onWarning)
    }

    /// The same for a property list in memory, whose relative paths start from `folder`.
    public func sign(
        plist: Data, relativeTo folder: URL? = nil, at now: Date = Date(),
        onWarning: (PolicyFinding) -> Void = { _ in }
    ) throws(PolicyError) -> Data {
        try sign(plist, file: nil, in: folder, at: now, onWarning: onWarning)
    }

    /// Signs any bytes, with no check.
    package func envelope(around payload: Data) throws(OpenSSLError) -> Data {
        let signature: Data = try key.issuedSignature(
            of: UpdateEnvelope.message(for: payload), digest: "", usesPSS: false)
        return UpdateEnvelope.json(
            payload: payload, signature: signature,
            keyID: try publicKey.der.sha256().hex)
    }

    private func sign(_ plist: Data, file: String?, in folder: URL?, at now: Date, onWarning: (PolicyFinding) -> Void)
        throws(PolicyError) -> Data
    {
        let draft = try UpdateDraft(
            plist: plist, file: file, access: .local(in: folder), at: now)
        guard let source = draft.policy.updates else {
            throw PolicyError(
                file: file,
                message: "no app would accept this update; add Pinlatch > Updates as the app's policy has it"
            )
        }
        // The very bytes to be published are put to a stand-in for the oldest app that could take them.
        let app = try TransportPolicy(
            updates: UpdateSource(url: source.url, signingKeys: [publicKey]), at: now)
        let update: Data
        do { update = try envelope(around: draft.payload) } catch { throw PolicyError(file: file, message: "\(error)") }
        do { _ = try app.applying(update: update, over: 0, at: now) } catch {
            throw PolicyError(file: file, message: "no app would accept this update: \(error)")
        }
        draft.policy.warnings.forEach(onWarning)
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
