import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

extension TransportPolicy {
    /// The policy that a signed update carries, with this policy's signing keys and client identities.
    ///
    /// Call it on the bundled policy. It reads no file and stores nothing.
    ///
    /// - Parameters:
    ///   - update: The DSSE envelope.
    ///   - serial: The serial in force. The update must exceed both that and this policy's own.
    ///   - now: The time against which `Expires` is judged.
    ///   - isStored: Whether the update was accepted before. If so, it is taken even past its `Expires`, since going
    ///     back to an older policy could restore a stolen key.
    public func applying(update: Data, over serial: Int, at now: Date = Date(), isStored: Bool = false)
        throws(UpdateRejection) -> TransportPolicy
    {
        guard let source = updates else {
            throw UpdateRejection(.badSignature, "the policy has no signing keys; add Pinlatch > Updates to it")
        }
        let next: TransportPolicy = try load(source.verifiedPayload(of: update), at: now)
        func rejection(_ code: UpdateRejection.Code, _ fault: String) -> UpdateRejection {
            UpdateRejection(code, serial: next.serial, "update \(next.serial) \(fault)")
        }
        guard next.updates?.url.absoluteString == source.url.absoluteString else {
            throw rejection(.wrongApp, "is for another app: its Updates > URL must equal the bundled policy's")
        }
        guard let expires = next.expires else {
            throw rejection(.invalidPolicy, "has no Pinlatch > Expires; add the date until which it may be accepted")
        }
        let floor: Int = max(serial, self.serial)
        guard next.serial > floor else {
            throw rejection(.notNewer, "is not newer than serial \(floor); give it a higher Pinlatch > Serial")
        }
        guard isStored || now < expires else {
            throw rejection(.expired, "expired at \(expires.timestamp); sign it again with a later Pinlatch > Expires")
        }
        return next
    }

    private func load(_ plist: Data, at now: Date) throws(UpdateRejection) -> TransportPolicy {
        var serial: Int?
        do throws(PolicyError) {
            let payload = try UpdatePayload(parsing: plist)
            serial = payload.serial
            return try payload.policy(replacing: self, access: .inlineOnly, at: now)
        } catch {
            let errors: [PolicyFinding] = error.findings.filter { $0.severity == .error }
            let shown: String = errors.prefix(3).map(\.description).joined(separator: "; ")
            let rest: String = errors.count > 3 ? "; and \(errors.count - 3) more" : ""
            throw UpdateRejection(.invalidPolicy, serial: serial, "the update's policy does not load: \(shown)\(rest)")
        }
    }
}

extension UpdateSource {
    /// Whether it is a well-formed envelope that none of these keys signed.
    package func isSignedByAnother(_ update: Data) -> Bool {
        (try? UpdateEnvelope(update: update))?.signers(among: signingKeys).isEmpty == true
    }

    /// Whether too few of these keys signed it, and every other signature names a key that is not in `keyIDs`. So it is
    /// not damaged, but from before the threshold was raised or a key was dropped.
    package func isSignedByTooFew(_ update: Data, keyIDs: [String]) -> Bool {
        guard threshold > 1, let envelope = try? UpdateEnvelope(update: update) else { return false }
        let good: Int = envelope.signers(among: signingKeys).count
        let others: Int = envelope.signatures.count { !$0.keyID.isEmpty && !keyIDs.contains($0.keyID) }
        return (1..<threshold).contains(good) && good + others >= envelope.signatures.count
    }

    /// A client's only way to a payload, so none is parsed before its signatures are known to be good.
    fileprivate func verifiedPayload(of update: Data) throws(UpdateRejection) -> Data {
        let envelope = try UpdateEnvelope(update: update)
        let count: Int = envelope.signers(among: signingKeys).count
        guard count < max(threshold, 1) else { return envelope.payload }
        throw UpdateRejection(
            .badSignature,
            count == 0
                ? "the update was changed, or was signed by none of the bundled policy's SigningKeys"
                : "the update has \(count) of the \(threshold) signatures that Threshold asks for; add one with `pinlatch update sign`"
        )
    }
}

/// What an update holds, for its operator to look at. Nothing here says that an app would take it.
package struct UpdateContents {
    package let outline: PolicyOutline
    private let envelope: UpdateEnvelope

    package init(_ update: Data, at now: Date) throws(UpdateRejection) {
        envelope = try UpdateEnvelope(update: update)
        do { outline = try PolicyOutline(plist: envelope.payload, file: "update", access: .inlineOnly, at: now) } catch
        {
            throw UpdateRejection(.invalidPolicy, "the update's policy does not load: \(error)")
        }
    }

    package var signatureCount: Int { envelope.signatures.count }

    package func signers(among keys: [UpdatePublicKey]) -> [UpdatePublicKey] { envelope.signers(among: keys) }
}
