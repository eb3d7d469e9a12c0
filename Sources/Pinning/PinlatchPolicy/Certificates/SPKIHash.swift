import FoundationEssentials

/// The SHA-256 hash of a SubjectPublicKeyInfo: the name of a public key.
public struct SPKIHash: Hashable, Sendable, CustomStringConvertible {
    /// The 32 bytes of the hash.
    public let bytes: Data

    package init(digest: Data) {
        bytes = digest
    }

    /// The hash in base64, as `SPKI-SHA256-BASE64` takes it.
    public var base64: String { bytes.base64EncodedString() }

    /// The hash as `sha256/` and its base64.
    public var description: String { "sha256/" + base64 }
}

extension SPKIHash {
    /// Reads a hash in base64, padded or not, or in hexadecimal, with or without colons. It may start with `sha256/`
    /// or curl's `sha256//`. White space around it is dropped.
    public init(_ text: String) throws(InvalidSPKIHash) {
        let whole: String = text.trimmed
        guard whole.utf8.count <= Self.longestSpelling else { throw InvalidSPKIHash(text: whole, byteCount: nil) }
        var body: ArraySlice<UInt8> = Array(whole.utf8)[...]
        // Base64 may itself begin with a slash, or even with "sha256/", so the length says where the prefix ends.
        if body.starts(with: "sha256/".utf8), !Self.hasLengthOfBase64(body) {
            body = body.dropFirst(7)
            if body.first == .ascii("/"), !Self.hasLengthOfBase64(body) { body = body.dropFirst() }
        }
        let digest: Data? = Self.decodeHex(body) ?? Data(lenientBase64: body)
        guard let digest, digest.count == 32 else { throw InvalidSPKIHash(text: whole, byteCount: digest?.count) }
        self.init(digest: digest)
    }

    private static func hasLengthOfBase64(_ text: ArraySlice<UInt8>) -> Bool {
        text.count == (text.last == .ascii("=") ? 44 : 43)
    }

    private static func decodeHex(_ text: ArraySlice<UInt8>) -> Data? {
        guard text.allSatisfy({ $0.hexValue != nil || $0 == .ascii(":") }) else { return nil }
        let pairs: [ArraySlice<UInt8>] = text.split(separator: .ascii(":"), omittingEmptySubsequences: false)
        let digits: [UInt8] = text.compactMap(\.hexValue)
        guard digits.count.isMultiple(of: 2), pairs.count == 1 || pairs.allSatisfy({ $0.count == 2 }) else {
            return nil
        }
        return Data(stride(from: 0, to: digits.count, by: 2).map { digits[$0] << 4 | digits[$0 + 1] })
    }

    private static let longestSpelling: Int = 256
}

/// Text that is not the SHA-256 hash of a key.
public struct InvalidSPKIHash: PinlatchError, Hashable {
    fileprivate let text: String
    fileprivate let byteCount: Int?

    /// What is wrong, and what to write.
    public var description: String {
        // Long text may be a private key, pasted by mistake.
        let shown: String = text.utf8.count > 110 ? "text of \(text.utf8.count) bytes" : text.quoted
        let fault: String =
            text.holdsBuildVariable
            ? "holds a build variable, which nothing expands here"
            : byteCount.map { "is \($0) bytes, not 32" } ?? "is not a hash in base64 or hexadecimal"
        return "\(shown) \(fault); write the SHA-256 hash of the key's SubjectPublicKeyInfo in base64"
    }
}
