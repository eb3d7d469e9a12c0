import FoundationEssentials
import PinlatchSupport

/// The frame of an enrolment's messages: three letters, the version 1, then fields that each begin with their size.
package struct EnrolmentFormat: Sendable {
    private let name: String
    private let tag: Data
    /// In bytes, under 64 KiB.
    private let limit: Int
    private static let version: UInt8 = 1

    package init(_ name: String, tag: String, limit: Int) {
        self.name = name
        self.tag = Data(tag.utf8)
        self.limit = limit
    }

    package func encoding(of fields: [Data]) throws(MalformedBytes) -> Data {
        let encoding: Data = fields.reduce(tag + [Self.version]) { $0 + $1.sized }
        try checkSize(of: encoding)
        return encoding
    }

    /// The fields, of which there are as many as `counts` allows.
    package func fields(in encoding: Data, counts: ClosedRange<Int>) throws(MalformedBytes) -> [Data] {
        try checkSize(of: encoding)
        var reader = WireReader(encoding, of: name)
        guard try reader.bytes(tag.count) == tag else {
            throw MalformedBytes("this is not \(name) of a TPM's enrolment; pass on the bytes as they were made")
        }
        let version: UInt8 = try reader.bytes(1)[0]
        guard version == Self.version else {
            throw MalformedBytes("\(name) has version \(version), and this release reads 1; update Pinlatch")
        }
        var fields: [Data] = []
        while fields.count < counts.lowerBound || !reader.isAtEnd {
            guard fields.count < counts.upperBound else {
                throw MalformedBytes("\(name) has more than \(counts.upperBound) fields")
            }
            fields.append(try reader.sized())
        }
        return fields
    }

    private func checkSize(of encoding: Data) throws(MalformedBytes) {
        guard encoding.count > limit else { return }
        throw MalformedBytes("\(name) has \(encoding.count) bytes, and the limit is \(limit)")
    }
}
