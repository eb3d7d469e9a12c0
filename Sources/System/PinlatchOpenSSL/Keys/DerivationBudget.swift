import CPinlatchOpenSSL

/// The work that one file may ask for to turn a passphrase into keys. OpenSSL itself runs any number of rounds.
package struct DerivationBudget {
    /// Why a file was refused, to follow its name.
    package static let excess: String =
        "asks for more than 10,000,000 rounds of key derivation; if it is not damaged, encrypt it again with fewer"

    /// Some seconds, and 16 times OWASP's figure for PBKDF2-HMAC-SHA256.
    private var remaining: Int64 = 10_000_000

    package init() {}

    /// Absent rounds are one.
    mutating func spend(rounds: UnsafePointer<ASN1_INTEGER>?) throws(KeyReadingFailure) {
        try spend(productOf: [rounds])
    }

    /// An `EncryptedPrivateKeyInfo` (RFC 5958 §3).
    package mutating func spend(onKey sealed: OpaquePointer) throws(KeyReadingFailure) {
        var scheme: UnsafePointer<X509_ALGOR>?
        X509_SIG_get0(sealed, &scheme, nil)
        try spend(onScheme: scheme)
    }

    mutating func spend(onScheme scheme: UnsafePointer<X509_ALGOR>?) throws(KeyReadingFailure) {
        guard let scheme = scheme?.pointee else { throw .malformed }
        // These two start alike (RFC 8018 §A.4, §A.5). PBES1 and PKCS #12's schemes have a salt and a count.
        guard [NID_pbes2, NID_pbmac1].contains(OBJ_obj2nid(scheme.algorithm)) else {
            let fields: UnsafeMutablePointer<PBEPARAM> = try Self.parameters(of: scheme, as: PBEPARAM_it())
            defer { PBEPARAM_free(fields) }
            return try spend(rounds: fields.pointee.iter)
        }
        let fields: UnsafeMutablePointer<PBE2PARAM> = try Self.parameters(of: scheme, as: PBE2PARAM_it())
        defer { PBE2PARAM_free(fields) }
        try spend(onFunction: fields.pointee.keyfunc.pointee)
    }

    private mutating func spend(onFunction function: X509_ALGOR) throws(KeyReadingFailure) {
        switch OBJ_obj2nid(function.algorithm) {
        case NID_id_pbkdf2:
            let fields: UnsafeMutablePointer<PBKDF2PARAM> = try Self.parameters(of: function, as: PBKDF2PARAM_it())
            defer { PBKDF2PARAM_free(fields) }
            // Each block of output takes all the rounds again.
            guard (0...Int(EVP_MAX_KEY_LENGTH)).contains(ASN1_INTEGER_get(fields.pointee.keylength)) else {
                throw .malformed
            }
            try spend(rounds: fields.pointee.iter)
        case NID_id_scrypt:
            let fields: UnsafeMutablePointer<SCRYPT_PARAMS> = try Self.parameters(of: function, as: SCRYPT_PARAMS_it())
            defer { SCRYPT_PARAMS_free(fields) }
            // A unit of N × r × p costs about as much as a round. OpenSSL bounds the memory.
            let cost: SCRYPT_PARAMS = fields.pointee
            try spend(productOf: [
                UnsafePointer(cost.costParameter), UnsafePointer(cost.blockSize),
                UnsafePointer(cost.parallelizationParameter),
            ])
        default: throw .unsupportedCipher
        }
    }

    private mutating func spend(productOf factors: [UnsafePointer<ASN1_INTEGER>?]) throws(KeyReadingFailure) {
        var product: Int64 = 1
        for case let factor? in factors {
            var value: Int64 = 0
            guard discardingErrors({ ASN1_INTEGER_get_int64(&value, factor) }) == 1, value <= remaining / product
            else { throw .tooCostly }
            // OpenSSL cuts a count to 32 bits, which can make a large one of a negative one.
            guard value > 0 else { throw .malformed }
            product *= value
        }
        remaining -= product
    }

    private static func parameters<Fields>(of algorithm: X509_ALGOR, as item: OpaquePointer?)
        throws(KeyReadingFailure) -> UnsafeMutablePointer<Fields>
    {
        let fields: UnsafeMutableRawPointer? = discardingErrors { ASN1_TYPE_unpack_sequence(item, algorithm.parameter) }
        guard let fields else { throw .malformed }
        return fields.assumingMemoryBound(to: Fields.self)
    }
}
