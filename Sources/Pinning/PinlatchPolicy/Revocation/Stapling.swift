/// What is made of an OCSP response that a server staples to its handshake.
public enum Stapling: String, CaseIterable, Sendable {
    /// Only a sound one that says "revoked" counts. Any other is passed over.
    case ignore
    /// If one comes, it must be sound and say that the certificate is good. A must-staple certificate needs one.
    case check
    /// One must come, and it is checked.
    case require
}
