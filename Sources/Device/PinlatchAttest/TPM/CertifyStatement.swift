import FoundationEssentials
import PinlatchSupport

/// The `TPMS_ATTEST` that TPM2_Certify makes (TPM 2.0 Part 2 §10.12).
package struct CertifyStatement {
    package let qualifyingData: Data
    /// The name of the key that the TPM had loaded.
    package let name: Data

    package init(encoding: Data) throws {
        var reader = WireReader(encoding, of: "the TPM's statement")
        // TPM_GENERATED_VALUE. A restricted key signs anything for a caller, unless it begins like this.
        guard try reader.number(4) == 0xff54_4347 else {
            throw AttestationFailure(.signature, "the statement was not made by the TPM: it lacks the magic number")
        }
        // TPM_ST_ATTEST_CERTIFY. In other statements, such as of an NV index, a caller chooses what follows.
        guard try reader.short() == 0x8017 else {
            throw AttestationFailure(.signature, "the statement is not of the type that TPM2_Certify makes")
        }
        // The signer's qualified name.
        _ = try reader.sized()
        qualifyingData = try reader.sized()
        // The clock, and the firmware's version.
        _ = try reader.bytes(17 + 8)
        name = try reader.sized()
        // The key's qualified name.
        _ = try reader.sized()
        try reader.expectEnd()
    }
}
