import FoundationEssentials
import PinlatchSupport

extension WireReader {
    package mutating func short() throws(MalformedBytes) -> UInt16 { UInt16(try number(2)) }

    /// A `TPMS_ECC_POINT`, as an uncompressed point. A TPM may leave out leading zeros.
    package mutating func point(width: Int) throws(MalformedBytes) -> Data {
        var point = Data([4])
        for _ in 0..<2 {
            let number: Data = try sized()
            guard number.count <= width else { throw MalformedBytes("\(subject) has a point that is too long") }
            point += Data(count: width - number.count) + number
        }
        return point
    }
}

extension Data {
    package init(shorts: [UInt16]) {
        self.init(shorts.flatMap { (short: UInt16) -> [UInt8] in [UInt8(short >> 8), UInt8(short & 0xff)] })
    }

    /// The bytes as a `TPM2B`. The caller keeps them under 64 KiB.
    package var sized: Data { Data(shorts: [UInt16(clamping: count)]) + self }
}
