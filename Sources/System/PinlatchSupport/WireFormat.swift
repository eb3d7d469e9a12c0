import FoundationEssentials

/// Why bytes are not the structure that they should be.
package struct MalformedBytes: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}

/// Reads big-endian numbers and sized fields, as TLS and TPMs write them, and never past the end.
///
/// An error names the `field` of the call, or else the reader's `subject`.
package struct WireReader {
    package let subject: String
    private var rest: Data

    package init(_ bytes: Data, of subject: String) {
        self.subject = subject
        rest = bytes
    }

    package var isAtEnd: Bool { rest.isEmpty }

    package mutating func bytes(_ count: Int, of field: String? = nil) throws(MalformedBytes) -> Data {
        guard count <= rest.count else { throw MalformedBytes("\(field ?? subject) is cut short") }
        defer { rest = rest.dropFirst(count) }
        return Data(rest.prefix(count))
    }

    /// A number of up to eight bytes.
    package mutating func number(_ width: Int, of field: String? = nil) throws(MalformedBytes) -> UInt64 {
        try bytes(width, of: field).reduce(0) { $0 << 8 | UInt64($1) }
    }

    /// Bytes that follow their length: a TLS vector, or a `TPM2B`.
    package mutating func sized(_ width: Int = 2, of field: String? = nil) throws(MalformedBytes) -> Data {
        try bytes(Int(number(width, of: field)), of: field)
    }

    package func expectEnd(of field: String? = nil) throws(MalformedBytes) {
        guard isAtEnd else { throw MalformedBytes("other bytes follow \(field ?? subject)") }
    }
}

extension Data {
    /// The low `width` bytes of a number.
    package init(bigEndian value: UInt64, width: Int) {
        self.init((0..<width).reversed().map { UInt8(truncatingIfNeeded: value >> (8 * $0)) })
    }

    /// An ASN.1 element in DER, which these bytes fill.
    package func tagged(_ identifier: UInt8...) -> Data {
        guard count > 127 else { return Data(identifier + [UInt8(count)]) + self }
        let length = Data(bigEndian: UInt64(count), width: 8).drop { $0 == 0 }
        return Data(identifier + [0x80 | UInt8(length.count)]) + length + self
    }
}
