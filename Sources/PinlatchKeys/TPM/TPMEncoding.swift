#if TPM
    import Foundation

    /// The DER around what a TPM returns, all of which is under 64 KiB.
    enum TPMEncoding {
        static func sequence(_ elements: Data...) -> Data { element(0x30, Data(elements.joined())) }

        static func octets(_ bytes: Data) -> Data { element(0x04, bytes) }

        /// From an unsigned big-endian number of any width.
        static func integer(_ number: Data) -> Data {
            let digits: Data = number.drop { $0 == 0 }
            return element(0x02, Data(count: digits.first.map { $0 < 0x80 } == true ? 0 : 1) + digits)
        }

        private static func element(_ tag: UInt8, _ contents: Data) -> Data {
            let low: UInt8 = UInt8(truncatingIfNeeded: contents.count)
            let high: UInt8 = UInt8(truncatingIfNeeded: contents.count >> 8)
            let length: [UInt8] = contents.count < 0x80 ? [low] : high == 0 ? [0x81, low] : [0x82, high, low]
            return Data([tag] + length) + contents
        }
    }
#endif
