import FoundationEssentials
import PinlatchDeviceOpenSSL

/// The parts of an attestation, none of them verified.
package struct AttestationObject {
    /// Real ones have under 6 KiB.
    package static let sizeLimit: Int = 32 << 10

    let leaf: ParsedCertificate
    let authority: ParsedCertificate
    let receipt: Data
    let data: AuthenticatorData

    package init(_ object: Data) throws(AttestationFailure) {
        try AttestationFailure.checkSize(of: object, "the attestation", limit: Self.sizeLimit)
        let map = try CBOR(object)
        guard map[.text("fmt")] == .text("apple-appattest"), let statement = map[.text("attStmt")] else {
            throw .malformed("this is not an attestation of the format apple-appattest")
        }
        data = try AuthenticatorData(map.bytes("authData", in: "the attestation"), hasCredential: true)
        receipt = try statement.bytes("receipt", in: "the attestation")
        guard case .array(let chain) = statement[.text("x5c")], chain.count == 2, case .bytes(let first) = chain[0],
            case .bytes(let second) = chain[1]
        else { throw .malformed("x5c is not a list of two certificates") }
        do {
            leaf = try ParsedCertificate(der: first)
            authority = try ParsedCertificate(der: second)
        } catch { throw .malformed("\(error)") }
    }
}
