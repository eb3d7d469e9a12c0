/// The addresses that a CIDR key such as `10.0.0.0/8` covers.
struct AddressRange: Hashable {
    let network: HostAddress
    let prefixLength: Int

    init(of address: HostAddress, prefixLength: Int) {
        network = address.masked(to: prefixLength)
        self.prefixLength = prefixLength
    }

    init?(_ text: String) {
        guard let slash = text.utf8.lastIndex(of: .ascii("/")) else { return nil }
        let host: String = String(decoding: text.utf8[..<slash], as: UTF8.self)
        let digits: Substring.UTF8View = text.utf8[slash...].dropFirst()
        guard digits.allSatisfy(\.isDigit), var length = Int(String(decoding: digits, as: UTF8.self)),
            let address = (try? HostName(host))?.address
        else { return nil }
        // An IPv4-mapped address has lost its first 96 bits.
        if address.bitCount == 32, host.utf8.contains(.ascii(":")) { length -= 96 }
        guard (0...address.bitCount).contains(length) else { return nil }
        self.init(of: address, prefixLength: length)
    }
}
