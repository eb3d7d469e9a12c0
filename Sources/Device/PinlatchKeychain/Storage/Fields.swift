import FoundationEssentials
import PinlatchDeviceOpenSSL

/// The one encoding of records: each field is its length, in four bytes with the high one first, and then its bytes.
struct Fields {
    static let malformed: KeychainError = .init(.damaged, "a record is malformed; restore from a backup")

    private let bytes: WipedBytes
    private var offset: Int = 0

    init(_ bytes: WipedBytes) { self.bytes = bytes }

    static func join(_ fields: [any ContiguousBytes]) -> WipedBytes {
        var parts: [any ContiguousBytes] = []
        for field in fields {
            parts.append(length(field.withUnsafeBytes { $0.count }))
            parts.append(field)
        }
        return WipedBytes(joining: parts)
    }

    /// Quicker, for fields that need no wiping.
    static func join(plain fields: [Data]) -> Data {
        var joined = Data(capacity: 128)
        for field in fields {
            joined.append(length(field.count))
            joined.append(field)
        }
        return joined
    }

    static func join(texts: [String]) -> Data { join(plain: texts.map { Data($0.utf8) }) }

    static func number(_ value: UInt64) -> Data { withUnsafeBytes(of: value.bigEndian) { Data($0) } }

    var isAtEnd: Bool { offset == bytes.count }

    mutating func next() throws(KeychainError) -> WipedBytes {
        let start: Int = offset + 4
        guard start <= bytes.count, let count = Int(exactly: Self.value(of: bytes[offset..<start])),
            count <= bytes.count - start
        else { throw Self.malformed }
        offset = start + count
        return bytes[start..<offset]
    }

    mutating func number() throws(KeychainError) -> UInt64 {
        let field: WipedBytes = try next()
        guard field.count == 8 else { throw Self.malformed }
        return Self.value(of: field)
    }

    mutating func code<Code: RawRepresentable<UInt8>>() throws(KeychainError) -> Code {
        guard let raw = UInt8(exactly: try number()), let code = Code(rawValue: raw) else { throw Self.malformed }
        return code
    }

    mutating func text() throws(KeychainError) -> String {
        guard let text = String(validating: try next().data, as: UTF8.self) else { throw Self.malformed }
        return text
    }

    mutating func choice<Choice: CustomStringConvertible>(among choices: [Choice]) throws(KeychainError) -> Choice {
        let name: String = try text()
        guard let choice = choices.first(where: { $0.description == name }) else { throw Self.malformed }
        return choice
    }

    private static func length(_ count: Int) -> Data {
        withUnsafeBytes(of: UInt32(clamping: count).bigEndian) { Data($0) }
    }

    private static func value(of field: WipedBytes) -> UInt64 { field.data.reduce(0) { $0 << 8 | UInt64($1) } }
}

/// A checksum stops no attacker. It tells damage from a wrong passphrase, and before a TPM counts the try.
extension Data {
    func appendingChecksum() throws(OpenSSLError) -> Data { self + (try sha256()) }

    /// Nil if the checksum is wrong.
    func removingChecksum() throws(OpenSSLError) -> Data? {
        let body = Data(dropLast(32))
        return try body.sha256() == suffix(32) ? body : nil
    }
}
