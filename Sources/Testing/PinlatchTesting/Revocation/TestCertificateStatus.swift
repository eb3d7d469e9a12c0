import FoundationEssentials
import PinlatchTestOpenSSL

/// What a staple says of a certificate.
public struct TestCertificateStatus: Hashable, Sendable {
    private enum Kind: Hashable {
        case good
        case revoked(Date?, reason: UInt8?)
        case unknown
    }

    private let kind: Kind

    /// It is not revoked.
    public static let good: Self = .init(kind: .good)
    /// It is revoked, as of the staple's `thisUpdate`.
    public static let revoked: Self = .init(kind: .revoked(nil, reason: nil))
    /// The responder doesn't know it.
    public static let unknown: Self = .init(kind: .unknown)

    /// It was revoked at `date`. `reason` is a CRLReason (RFC 5280 §5.3.1), such as 1 for a compromised key.
    public static func revoked(at date: Date, reason: UInt8? = nil) -> Self {
        Self(kind: .revoked(date, reason: reason))
    }

    func encoded(thisUpdate: Date) throws -> Data {
        switch kind {
        case .good: DER.element(0x80, Data())
        case .unknown: DER.element(0x82, Data())
        case .revoked(let date, let reason):
            DER.element(
                0xa1,
                try IssuedParts.time(date ?? thisUpdate, generalized: true)
                    + (reason.map { DER.explicit(0, DER.enumerated($0)) } ?? Data()))
        }
    }
}
