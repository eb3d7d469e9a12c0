import Foundation

extension Data {
    /// The low `width` bytes of a number.
    package init(bigEndian value: UInt64, width: Int) {
        self.init((0..<width).reversed().map { UInt8(truncatingIfNeeded: value >> (8 * $0)) })
    }

    /// An ASN.1 element in DER, which these bytes fill.
    package func tagged(_ identifier: UInt8...) -> Data {
        guard count > 127 else { return Data(identifier + [UInt8(count)]) + self }
        let length: Data = Data(bigEndian: UInt64(count), width: 8).drop { $0 == 0 }
        return Data(identifier + [0x80 | UInt8(length.count)]) + length + self
    }
}
