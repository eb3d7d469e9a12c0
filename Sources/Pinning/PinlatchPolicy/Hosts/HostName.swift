import FoundationEssentials

/// A DNS name or IP address in its one canonical form, so that no other spelling can escape its rules.
public struct HostName: Hashable, Sendable, CustomStringConvertible {
    /// The host in lower-case ASCII, with no trailing dot and no brackets.
    public let description: String
    let address: HostAddress?

    /// Makes a host canonical, or says why it can't be.
    ///
    /// Letter case and one trailing dot are dropped, and in an app that links Foundation a Unicode name becomes its
    /// `xn--` form. An IPv6 address may have brackets; one that maps an IPv4 address becomes that address. Short, octal and
    /// hexadecimal forms of an IPv4 address are errors, since resolvers disagree about them.
    public init(_ text: String) throws(InvalidHostName) {
        guard text.utf8.count <= Self.unicodeLimit else { throw InvalidHostName(text, .tooLong) }
        var bytes: [UInt8] = Array(text.utf8)
        if bytes.contains(where: { $0 >= 0x80 }) { bytes = try Self.converted(text) }
        if bytes.contains(.ascii(":")) {
            let isBracketed: Bool = bytes.first == .ascii("[") && bytes.last == .ascii("]")
            guard let address = HostAddress(version6: isBracketed ? bytes.dropFirst().dropLast() : bytes[...]) else {
                throw InvalidHostName(text, .character)
            }
            self.init(address)
            return
        }
        if bytes.last == .ascii(".") { bytes.removeLast() }
        guard bytes.count <= Self.nameLimit else { throw InvalidHostName(text, .tooLong) }
        var labelStart: Int = 0
        for index in bytes.indices {
            let byte: UInt8 = bytes[index]
            if byte == .ascii(".") {
                guard index > labelStart else { throw InvalidHostName(text, .emptyLabel) }
                labelStart = index + 1
                continue
            }
            guard byte.isHostCharacter else { throw InvalidHostName(text, .character) }
            guard index - labelStart < Self.labelLimit else { throw InvalidHostName(text, .tooLong) }
            bytes[index] = byte.lowercased
        }
        guard labelStart < bytes.count else { throw InvalidHostName(text, .emptyLabel) }
        if Self.isNumber(bytes[labelStart...]) {
            guard let address = HostAddress(version4: bytes[...]) else { throw InvalidHostName(text, .number) }
            self.init(address)
        } else {
            self.init(canonicalName: String(decoding: bytes, as: UTF8.self))
        }
    }

    /// Whether this is an IP address rather than a name.
    public var isIPAddress: Bool { address != nil }

    /// The 4 or 16 bytes of an IP address.
    package var addressBytes: [UInt8]? { address?.bytes }

    /// Two hosts are equal when their canonical forms are.
    public static func == (left: Self, right: Self) -> Bool { left.description == right.description }

    /// Hashes the canonical form.
    public func hash(into hasher: inout Hasher) { hasher.combine(description) }

    /// The name without its first label. An address has none.
    package var parent: HostName? {
        guard address == nil, let dot = description.utf8.firstIndex(of: .ascii(".")) else { return nil }
        return HostName(canonicalName: String(description[description.utf8.index(after: dot)...]))
    }

    /// The last `length` bytes of the name, which must follow a dot.
    func parent(length: Int) -> HostName? {
        address == nil ? HostName(canonicalName: String(decoding: description.utf8.suffix(length), as: UTF8.self)) : nil
    }

    /// Whether `NSAllowsLocalNetworking` covers this host.
    package var isLocal: Bool {
        address?.isLocal ?? (!description.utf8.contains(.ascii(".")) || description.hasSuffix(".local"))
    }

    /// Whether this is the machine itself: a loopback address, or a name in `localhost` (RFC 6761 §6.3).
    package var isLoopback: Bool { address?.isLoopback ?? isWithin(HostName(canonicalName: "localhost")) }

    /// Whether this is `domain` or one of its subdomains. An address has none, since no name ends in a number.
    package func isWithin(_ domain: HostName) -> Bool {
        self == domain || description.hasSuffix("." + domain.description)
    }

    private init(canonicalName: String) {
        description = canonicalName
        address = nil
    }

    private init(_ address: HostAddress) {
        description = address.description
        self.address = address
    }

    /// The result is checked like any ASCII name, so a character that maps to `/` or `@` gets nowhere.
    private static func converted(_ text: String) throws(InvalidHostName) -> [UInt8] {
        guard text.utf8.allSatisfy({ $0 >= 0x80 || $0.isHostCharacter || $0 == .ascii(".") }) else {
            throw InvalidHostName(text, .character)
        }
        guard convertsUnicode else { throw InvalidHostName(text, .needsFoundation) }
        guard let name = encoded(text)?.utf8, name.allSatisfy({ $0.isHostCharacter || $0 == .ascii(".") })
        else { throw InvalidHostName(text, .unicode) }
        return Array(name)
    }

    /// The tables for IDNA come with the whole of Foundation, which the app may not link.
    private static let convertsUnicode: Bool = encoded("é") == "xn--9ca"

    private static func encoded(_ host: String) -> String? {
        var components = URLComponents()
        components.host = host
        return components.encodedHost
    }

    /// The URL Standard's "ends in a number" test: resolvers read such a name as an address.
    private static func isNumber(_ label: ArraySlice<UInt8>) -> Bool {
        label.allSatisfy(\.isDigit)
            || (label.starts(with: "0x".utf8) && label.dropFirst(2).allSatisfy { $0.hexValue != nil })
    }

    // RFC 1035 §2.3.4. A character takes up to four bytes before it is converted.
    private static let labelLimit: Int = 63
    private static let nameLimit: Int = 253
    private static let unicodeLimit: Int = 4 * 254
}
