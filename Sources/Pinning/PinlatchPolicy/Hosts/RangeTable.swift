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
