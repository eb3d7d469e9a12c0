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
        do { _ = try verifiedPayload(of: update) } catch { return error.code == .badSignature }
        return false
    }

    /// The only way to a payload, so none is parsed before its signature is known to be good.
    fileprivate func verifiedPayload(of update: Data) throws(UpdateRejection) -> Data {
        let envelope: UpdateEnvelope
        do { envelope = try UpdateEnvelope(parsing: update) } catch {
            throw UpdateRejection(.malformed, "the update is not a signed policy: \(error.message)")
        }
        let message: Data = UpdateEnvelope.message(for: envelope.payload)
        for signingKey in signingKeys {
            guard let key = try? AsymmetricKey(subjectPublicKeyInfo: signingKey.der), key.kind == .ed25519 else {
                continue
            }
            if envelope.signatures.contains(where: { key.verify($0, of: message) }) { return envelope.payload }
        }
        throw UpdateRejection(
            .badSignature, "the update was changed, or was signed by none of the bundled policy's SigningKeys")
    }
}
