import FoundationEssentials

/// What a device says of itself (WebAuthn §6.1). Apple's flags don't describe the contents, so they are not read.
package struct AuthenticatorData {
    /// The part that only an attestation has (WebAuthn §6.5.1).
    struct Credential {
        let aaguid: Data
        let id: Data
        /// Uncompressed.
        let point: Data
    }

    let encoding: Data
    let appIDHash: Data
    package let counter: UInt32
    let credential: Credential?
    package private(set) var validationCategory: ValidationCategory?
    package private(set) var bundleVersion: String?

    package init(_ data: Data, hasCredential: Bool) throws(AttestationFailure) {
        var rest: Data = data
        func take(_ count: Int) throws(AttestationFailure) -> Data {
            guard count <= rest.count else { throw .malformed("the authenticator data is cut short") }
            defer { rest = rest.dropFirst(count) }
            return rest.prefix(count)
        }
        encoding = data
        appIDHash = try take(32)
        counter = try take(5).dropFirst().reduce(0) { $0 << 8 | UInt32($1) }
        var reader: CBORReader
        if hasCredential {
            let aaguid: Data = try take(16)
            let length: Int = try take(2).reduce(0) { $0 << 8 | Int($1) }
            let id: Data = try take(length)
            reader = CBORReader(rest)
            credential = Credential(aaguid: aaguid, id: id, point: try Self.point(of: reader.item()))
        } else {
            reader = CBORReader(rest)
            credential = nil
        }
        if !reader.isAtEnd { try read(extensions: reader.item()) }
        try reader.finish()
    }

    /// An ES256 key of type EC2 on P-256 (RFC 9053 §7.1.1).
    private static func point(of key: CBOR) throws(AttestationFailure) -> Data {
        guard key[.integer(1)] == .integer(2), key[.integer(3)] == .integer(-7), key[.integer(-1)] == .integer(1),
            case .bytes(let x) = key[.integer(-2)], case .bytes(let y) = key[.integer(-3)], x.count == 32, y.count == 32
        else { throw .malformed("the credential's key is not a P-256 key for ES256") }
        return Data([4]) + x + y
    }

    /// An unknown extension is passed over, since Apple may add some. A known one of the wrong form is not absent.
    private mutating func read(extensions: CBOR) throws(AttestationFailure) {
        guard case .map = extensions else { throw .malformed("the extensions are not a map") }
        if let value = extensions[.text("apple_validation_category_01")] {
            guard case .bytes(let bytes) = value, bytes.count == 4 else {
                throw .malformed("the validation category is not four bytes")
            }
            validationCategory = ValidationCategory(rawValue: bytes.reversed().reduce(0) { $0 << 8 | UInt32($1) })
        }
        if let value = extensions[.text("apple_bundle_version_01")] {
            guard case .text(let version) = value else { throw .malformed("the bundle version is not text") }
            bundleVersion = version
        }
    }
}

extension AppAttestEnvironment {
    /// The authenticator's ID, by which an attestation names its environment.
    package var aaguid: Data {
        self == .production ? Data("appattest".utf8) + Data(count: 7) : Data("appattestdevelop".utf8)
    }

    /// What a receipt calls it.
    package var nameInReceipts: String { self == .production ? "production" : "sandbox" }
}
