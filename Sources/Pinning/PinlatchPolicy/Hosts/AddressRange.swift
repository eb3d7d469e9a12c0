/// The addresses that a CIDR key such as `10.0.0.0/8` covers.
package struct AddressRange: Hashable, Sendable {
    let network: HostAddress
    let prefixLength: Int

    init(of address: HostAddress, prefixLength: Int) {
        network = address.masked(to: prefixLength)
        self.prefixLength = prefixLength
    }

    package init?(_ text: String) {
        guard let slash = text.utf8.lastIndex(of: .ascii("/")) else { return nil }
        let host = String(decoding: text.utf8[..<slash], as: UTF8.self)
        let digits: Substring.UTF8View = text.utf8[slash...].dropFirst()
        guard digits.allSatisfy(\.isDigit), var length = Int(String(decoding: digits, as: UTF8.self)),
            let address = (try? HostName(host))?.address
        else { return nil }
        // An IPv4-mapped address has lost its first 96 bits.
        if address.bitCount == 32, host.utf8.contains(.ascii(":")) { length -= 96 }
        guard (0...address.bitCount).contains(length) else { return nil }
        self.init(of: address, prefixLength: length)
    }

    package func contains(_ host: HostName) -> Bool { host.address?.masked(to: prefixLength) == network }
}

/// Values by address range. A search costs one look-up for each prefix length in use.
struct RangeTable<Value: Sendable>: Sendable {
    private var values: [AddressRange: Value] = [:]
    private var lengthsLongestFirst: [Int] = []

    /// Adds a value, and returns the one that it replaces.
    mutating func insert(_ value: Value, for range: AddressRange) -> Value? {
        if !lengthsLongestFirst.contains(range.prefixLength) {
            lengthsLongestFirst.append(range.prefixLength)
            lengthsLongestFirst.sort(by: >)
        }
        return values.updateValue(value, forKey: range)
    }

    /// The value of the narrowest range that holds the address.
    func value(covering address: HostAddress) -> Value? {
        for length in lengthsLongestFirst where length <= address.bitCount {
            if let value = values[AddressRange(of: address, prefixLength: length)] { return value }
        }
        return nil
    }
}
