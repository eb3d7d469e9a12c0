#if TPM
    import FoundationEssentials
    import PinlatchSupport

    /// The DER around what a TPM returns.
    package enum TPMEncoding {
        static func sequence(_ elements: Data...) -> Data { Data(elements.joined()).tagged(0x30) }

        static func octets(_ bytes: Data) -> Data { bytes.tagged(0x04) }

        /// From an unsigned big-endian number of any width.
        static func integer(_ number: Data) -> Data {
            let digits: Data = number.drop { $0 == 0 }
            return (Data(count: digits.first.map { $0 < 0x80 } == true ? 0 : 1) + digits).tagged(0x02)
        }

        /// ECDSA's two numbers, as X.509 and TLS want them.
        package static func signature(r: Data, s: Data) -> Data { sequence(integer(r), integer(s)) }
    }
#endif
