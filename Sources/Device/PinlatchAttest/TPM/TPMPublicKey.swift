import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// The `TPMT_PUBLIC` of a P-256 key with SHA-256 names (TPM 2.0 Part 2 §12.2.4), as a device claims it.
package struct TPMPublicKey {
    /// The bits of `TPMA_OBJECT` that are judged.
    enum Attribute: UInt32 {
        case fixedTPM = 0x2
        case fixedParent = 0x10
        case sensitiveDataOrigin = 0x20
        case restricted = 0x1_0000
        case decrypt = 0x2_0000
        case sign = 0x4_0000
    }

    package let key: DevicePublicKey
    /// What a TPM calls it. It covers every field, so a TPM that knows this name agrees with all of them.
    package let name: Data
    private let attributes: UInt32

    private static let ecc: UInt16 = 0x23
    private static let sha256: UInt16 = 0x0b
    private static let null: UInt16 = 0x10
    private static let ecdsa: UInt16 = 0x18
    private static let p256: UInt16 = 0x03

    /// Nil for a key of another algorithm.
    package init?(encoding: Data, of subject: String) throws {
        var reader = WireReader(encoding, of: subject)
        guard try reader.short() == Self.ecc, try reader.short() == Self.sha256 else { return nil }
        attributes = UInt32(try reader.number(4))
        // The policy. Whoever may use the key, it stays in the TPM.
        _ = try reader.sized()
        // Only a parent has a cipher.
        guard try reader.short() == Self.null else { return nil }
        let scheme: UInt16 = try reader.short()
        guard try scheme == Self.null || (scheme == Self.ecdsa && reader.short() == Self.sha256),
            try reader.short() == Self.p256, try reader.short() == Self.null
        else { return nil }
        let point: Data = try reader.point(width: 32)
        try reader.expectEnd()
        guard let key = try? DevicePublicKey(x963Representation: point) else {
            throw MalformedBytes("the point of \(subject) is not on the curve")
        }
        self.key = key
        name = try Data(shorts: [Self.sha256]) + encoding.sha256()
    }

    /// Reads a signing key that was made in a TPM and can't leave it.
    static func confined(_ encoding: Data, of subject: String, step: AttestationFailure.Step)
        throws(AttestationFailure) -> TPMPublicKey
    {
        guard let read = try refusingEnrolment(at: .malformed, { try TPMPublicKey(encoding: encoding, of: subject) })
        else { throw AttestationFailure(step, "\(subject) is not a P-256 key for ECDSA, with SHA-256 names") }
        let missing: [Attribute] = [.fixedTPM, .fixedParent, .sensitiveDataOrigin, .sign].filter { !read.has($0) }
        guard missing.isEmpty else {
            throw AttestationFailure(
                step,
                "\(subject) lacks \(missing.map { "\($0)" }.joined(separator: ", ")); "
                    + "it must be a signing key that was made in the TPM and can't leave it")
        }
        return read
    }

    func has(_ attribute: Attribute) -> Bool { attributes & attribute.rawValue != 0 }
}

/// Runs a step of a TPM's enrolment, and makes a refusal of whatever it throws.
func refusingEnrolment<Result>(at step: AttestationFailure.Step, _ body: () throws -> Result)
    throws(AttestationFailure) -> Result
{
    do { return try body() } catch { throw error as? AttestationFailure ?? AttestationFailure(step, "\(error)") }
}
