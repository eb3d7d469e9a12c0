import Foundation

/// Why bytes are not the SCT, or the list of SCTs, that they should be.
package struct MalformedTimestamp: Error, CustomStringConvertible {
    package let description: String

    init(_ description: String) {
        self.description = description
    }
}

/// Reads the numbers and vectors of TLS's notation (RFC 5246 §4), never past the end.
struct WireReader {
    private var rest: Data

    init(_ bytes: Data) {
        rest = bytes
    }

    var isAtEnd: Bool { rest.isEmpty }

    mutating func bytes(_ count: Int, of field: String) throws(MalformedTimestamp) -> Data {
        guard count <= rest.count else { throw MalformedTimestamp("\(field) is cut short") }
        defer { rest = rest.dropFirst(count) }
        return Data(rest.prefix(count))
    }

    /// A big-endian number of up to eight bytes.
    mutating func number(_ width: Int, of field: String) throws(MalformedTimestamp) -> UInt64 {
        try bytes(width, of: field).reduce(0) { $0 << 8 | UInt64($1) }
    }

    /// Bytes that follow their two-byte length.
    mutating func vector(of field: String) throws(MalformedTimestamp) -> Data {
        try bytes(Int(number(2, of: field)), of: field)
    }

    func expectEnd(of field: String) throws(MalformedTimestamp) {
        guard isAtEnd else { throw MalformedTimestamp("other bytes follow \(field)") }
    }
}

extension Data {
    /// The low `width` bytes of a number, big-endian.
    init(wire number: UInt64, width: Int) {
        self.init((0..<width).reversed().map { UInt8(truncatingIfNeeded: number >> (8 * $0)) })
    }
}
