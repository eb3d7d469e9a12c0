import Foundation

/// Why bytes are not the message or the TPM structure that they should be.
package struct MalformedEnrolment: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}

/// Reads a TPM's big-endian numbers and sized buffers, never past the end. It needs no TPM.
package struct TPMReader {
    private var rest: Data
    private let subject: String

    /// `subject` names the bytes in errors.
    package init(_ bytes: Data, of subject: String) { (rest, self.subject) = (bytes, subject) }

    package var isAtEnd: Bool { rest.isEmpty }

    package mutating func bytes(_ count: Int) throws(MalformedEnrolment) -> Data {
        guard count <= rest.count else { throw MalformedEnrolment("\(subject) is cut short") }
        defer { rest = rest.dropFirst(count) }
        return Data(rest.prefix(count))
    }

    package mutating func short() throws(MalformedEnrolment) -> UInt16 {
        try bytes(2).reduce(0) { $0 << 8 | UInt16($1) }
    }

    package mutating func long() throws(MalformedEnrolment) -> UInt32 {
        try bytes(4).reduce(0) { $0 << 8 | UInt32($1) }
    }

    /// The contents of a `TPM2B`.
    package mutating func sized() throws(MalformedEnrolment) -> Data { try bytes(Int(short())) }

    /// A `TPMS_ECC_POINT`, as an uncompressed point. A TPM may leave out leading zeros.
    package mutating func point(width: Int) throws(MalformedEnrolment) -> Data {
        var point: Data = Data([4])
        for _ in 0..<2 {
            let number: Data = try sized()
            guard number.count <= width else { throw MalformedEnrolment("\(subject) has a point that is too long") }
            point += Data(count: width - number.count) + number
        }
        return point
    }

    package func expectEnd() throws(MalformedEnrolment) {
        guard isAtEnd else { throw MalformedEnrolment("other bytes follow \(subject)") }
    }
}

extension Data {
    package init(shorts: [UInt16]) {
        self.init(shorts.flatMap { (short: UInt16) -> [UInt8] in [UInt8(short >> 8), UInt8(short & 0xff)] })
    }

    /// The bytes as a `TPM2B`. The caller keeps them under 64 KiB.
    package var sized: Data { Data(shorts: [UInt16(clamping: count)]) + self }
}
