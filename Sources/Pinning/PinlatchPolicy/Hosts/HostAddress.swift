/// An IP address. An IPv4-mapped IPv6 address (RFC 4291 §2.5.5.2) is held as the IPv4 address that it reaches.
struct HostAddress: Hashable, CustomStringConvertible {
    private(set) var bytes: [UInt8]

    /// Four decimal numbers. A leading zero is refused, since some resolvers read it as octal.
    init?(version4 text: ArraySlice<UInt8>) {
        bytes = []
        for part in text.split(separator: .ascii("."), omittingEmptySubsequences: false) {
            guard part.allSatisfy(\.isDigit), part.count == 1 || part.first != .ascii("0"),
                let byte = UInt8(String(decoding: part, as: UTF8.self))
            else { return nil }
            bytes.append(byte)
        }
        guard bytes.count == 4 else { return nil }
    }

    /// The forms of RFC 4291 §2.2.
    init?(version6 text: ArraySlice<UInt8>) {
        if let gap = text.indices.dropLast().first(where: { text[$0] == .ascii(":") && text[$0 + 1] == .ascii(":") }) {
            guard let head = Self.groups(text[..<gap], endsAddress: false),
                let tail = Self.groups(text[(gap + 2)...], endsAddress: true), head.count + tail.count < 16
            else { return nil }
            bytes = head + [UInt8](repeating: 0, count: 16 - head.count - tail.count) + tail
        } else {
            guard let all = Self.groups(text, endsAddress: true), all.count == 16 else { return nil }
            bytes = all
        }
        if bytes.starts(with: Self.mappedPrefix) { bytes.removeFirst(Self.mappedPrefix.count) }
    }

    var bitCount: Int { bytes.count * 8 }

    var isLoopback: Bool { bytes.count == 4 ? bytes[0] == 127 : bytes == Self.loopback6 }

    /// Loopback, link-local and private addresses (RFC 1918, RFC 3927, RFC 4193, RFC 4291).
    var isLocal: Bool {
        switch (bytes.count, bytes[0], bytes[1]) {
        case (4, 10, _), (4, 127, _), (4, 169, 254), (4, 172, 16...31), (4, 192, 168): true
        case (16, 0xfc...0xfd, _), (16, 0xfe, 0x80...0xbf): true
        default: bytes == Self.loopback6
        }
    }

    /// The text of RFC 5952 §4.
    var description: String {
        if bytes.count == 4 { return bytes.map { String($0) }.joined(separator: ".") }
        let groups: [Int] = (0..<8).map { Int(bytes[2 * $0]) << 8 | Int(bytes[2 * $0 + 1]) }
        var gap: Range<Int> = 0..<0
        for start in groups.indices {
            let zeros: Int = groups[start...].prefix { $0 == 0 }.count
            if zeros > max(gap.count, 1) { gap = start..<start + zeros }
        }
        func text(_ part: ArraySlice<Int>) -> String { part.map { String($0, radix: 16) }.joined(separator: ":") }
        return gap.isEmpty
            ? text(groups[...]) : text(groups[..<gap.lowerBound]) + "::" + text(groups[gap.upperBound...])
    }

    /// The address with all but its first `length` bits cleared.
    func masked(to length: Int) -> HostAddress {
        var result: HostAddress = self
        for index in bytes.indices {
            result.bytes[index] &= ~(0xff >> min(max(length - 8 * index, 0), 8))
        }
        return result
    }

    private static func groups(_ text: ArraySlice<UInt8>, endsAddress: Bool) -> [UInt8]? {
        if text.isEmpty { return [] }
        var bytes: [UInt8] = []
        for part in text.split(separator: .ascii(":"), omittingEmptySubsequences: false) {
            if endsAddress, part.endIndex == text.endIndex, let quad = HostAddress(version4: part) {
                return bytes + quad.bytes
            }
            let digits: [UInt8] = part.compactMap(\.hexValue)
            guard (1...4).contains(part.count), digits.count == part.count else { return nil }
            let value: Int = digits.reduce(0) { $0 << 4 | Int($1) }
            bytes += [UInt8(value >> 8), UInt8(value & 0xff)]
        }
        return bytes
    }

    private static let mappedPrefix: [UInt8] = .init(repeating: 0, count: 10) + [0xff, 0xff]
    private static let loopback6: [UInt8] = .init(repeating: 0, count: 15) + [1]
}
