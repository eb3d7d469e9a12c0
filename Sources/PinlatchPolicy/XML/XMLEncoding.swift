import PinlatchSupport

/// Turns a document into UTF-8, whatever an editor saved it as (XML 1.0, appendix F).
enum XMLEncoding {
    /// A byte order mark is kept, as UTF-8's. The first bytes outrank the declaration, which editors leave stale.
    static func utf8(from bytes: [UInt8]) throws(MalformedDocument) -> [UInt8] {
        guard bytes.count >= 2 else { return bytes }
        switch (bytes[0], bytes[1]) {
        case (0xfe, 0xff), (0, _): return try utf8(fromUTF16: bytes, highByte: 0)
        case (0xff, 0xfe), (_, 0): return try utf8(fromUTF16: bytes, highByte: 1)
        default:
            guard declaresLatin1(bytes) else { return bytes }
            try checkSize(bytes.count + bytes.count(where: { $0 >= 0x80 }))
            return utf8(fromLatin1: bytes[...])
        }
    }

    static func utf8(fromLatin1 bytes: ArraySlice<UInt8>) -> [UInt8] {
        var result: [UInt8] = []
        result.reserveCapacity(bytes.count + bytes.count(where: { $0 >= 0x80 }))
        for byte in bytes {
            if byte >= 0x80 { result.append(0xc0 | byte >> 6) }
            result.append(byte >= 0x80 ? 0x80 | byte & 0x3f : byte)
        }
        return result
    }

    private static func utf8(fromUTF16 bytes: [UInt8], highByte: Int) throws(MalformedDocument) -> [UInt8] {
        var result: [UInt8] = []
        result.reserveCapacity(bytes.count / 2 * 3)
        let count: Int = bytes.count / 2
        let unit: (Int) -> UInt16 = { UInt16(bytes[2 * $0 + highByte]) << 8 | UInt16(bytes[2 * $0 + 1 - highByte]) }
        var (index, isDamaged): (Int, Bool) = (0, !bytes.count.isMultiple(of: 2))
        // ASCII is copied, which is several times quicker. It never stands inside a surrogate pair.
        while index < count, !isDamaged {
            while index < count, case let next = unit(index), next < 0x80 {
                result.append(UInt8(next))
                index += 1
            }
            let start: Int = index
            while index < count, unit(index) >= 0x80 { index += 1 }
            let run: some IteratorProtocol<UInt16> = (start..<index).lazy.map(unit).makeIterator()
            isDamaged = transcode(run, from: UTF16.self, to: UTF8.self, stoppingOnError: true) { result.append($0) }
        }
        guard !isDamaged else {
            throw MalformedDocument("the file begins like UTF-16 text, but is not; save it as UTF-8")
        }
        try checkSize(result.count)
        return result
    }

    /// Text can double in size as UTF-8.
    private static func checkSize(_ count: Int) throws(MalformedDocument) {
        guard count > PolicyLimits.bytes else { return }
        throw MalformedDocument("as UTF-8, the file is larger than the limit of \(PolicyLimits.bytes.byteSize)")
    }

    private static func declaresLatin1(_ bytes: [UInt8]) -> Bool {
        let declaration: [UInt8] = bytes.prefix(100).prefix { $0 != .ascii(">") }.map(\.lowercased)
        return declaration.starts(with: "<?xml".utf8) && declaration.firstRange(of: Array("iso-8859-1".utf8)) != nil
            && String(validating: bytes, as: UTF8.self) == nil
    }
}
