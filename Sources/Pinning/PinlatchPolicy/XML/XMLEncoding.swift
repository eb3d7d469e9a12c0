import FoundationEssentials
import PinlatchSupport

/// Turns a document into UTF-8, from one of the encodings that XML 1.0 tells apart by the first bytes (appendix F).
enum XMLEncoding {
    /// A byte order mark is kept, as UTF-8's. The first bytes outrank the declaration, which editors leave stale.
    static func utf8(from bytes: [UInt8]) throws(MalformedDocument) -> [UInt8] {
        guard let encoding = encoding(of: bytes) else { return bytes }
        // Text can double in size as UTF-8, and Foundation is slow to convert Latin-1.
        if encoding == .isoLatin1 { try checkSize(bytes.count + bytes.count { $0 >= 0x80 }) }
        // Foundation drops a last odd byte of UTF-16.
        guard encoding == .isoLatin1 || bytes.count.isMultiple(of: 2),
            let text = String(bytes: bytes, encoding: encoding)
        else { throw MalformedDocument("the file begins like UTF-16 text, but is not; save it as UTF-8") }
        try checkSize(text.utf8.count)
        return Array(text.utf8)
    }

    /// Nil for UTF-8.
    private static func encoding(of bytes: [UInt8]) -> String.Encoding? {
        guard bytes.count >= 2 else { return nil }
        switch (bytes[0], bytes[1]) {
        case (0xfe, 0xff), (0, _): return .utf16BigEndian
        case (0xff, 0xfe), (_, 0): return .utf16LittleEndian
        default:
            let declaration: [UInt8] = bytes.prefix(100).prefix { $0 != .ascii(">") }.map(\.lowercased)
            let isDeclared =
                declaration.starts(with: "<?xml".utf8) && declaration.range(ofMarker: "iso-8859-1".utf8) != nil
            return isDeclared && String(validating: bytes, as: UTF8.self) == nil ? .isoLatin1 : nil
        }
    }

    private static func checkSize(_ count: Int) throws(MalformedDocument) {
        guard count > PolicyLimits.bytes else { return }
        throw MalformedDocument("as UTF-8, the file is larger than the limit of \(PolicyLimits.bytes.byteSize)")
    }
}
