/// What is made of an OCSP response that a server staples to its handshake.
public enum Stapling: String, CaseIterable, Sendable {
    /// It is not consulted about revocation.
    case ignore
    /// If one comes, it must be sound and say that the certificate is good.
    case check
    /// One must come, and it is checked.
    case require
}
