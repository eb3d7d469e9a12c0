import Foundation

extension Date {
    /// Reads `2027-03-01`, which means 00:00 UTC, or a day and a time with its zone, as in `2027-03-01T09:30:00+01:00`.
    ///
    /// Foundation's readers roll a thirteenth month or a 30 February over into a real date. This refuses them.
    package init?(iso8601 text: String) {
        guard text.utf8.count <= 64 else { return nil }
        var rest: DateText = DateText(bytes: Array(text.utf8)[...])
        guard let year = rest.number(4, in: 1...9999), rest.skip("-"), let month = rest.number(2, in: 1...12),
            rest.skip("-"), let day = rest.number(2, in: 1...Self.days(in: month, of: year)),
            let seconds = rest.bytes.isEmpty ? 0 : rest.time(), rest.bytes.isEmpty
        else { return nil }
        let years: Int = year - 1
        let daysBeforeYear: Int = 365 * years + years / 4 - years / 100 + years / 400
        let days: Int = (1..<month).reduce(daysBeforeYear + day - 1) { $0 + Self.days(in: $1, of: year) }
        self.init(timeIntervalSince1970: Double(days - Self.daysBefore1970) * 86_400 + seconds)
    }

    private static func days(in month: Int, of year: Int) -> Int {
        switch month {
        case 2: year.isMultiple(of: year.isMultiple(of: 100) ? 400 : 4) ? 29 : 28
        case 4, 6, 9, 11: 30
        default: 31
        }
    }

    private static let daysBefore1970: Int = 719_162
}

private struct DateText {
    var bytes: ArraySlice<UInt8>

    /// The seconds from midnight UTC.
    mutating func time() -> Double? {
        guard skip("T"), let hour = number(2, in: 0...23), skip(":"), let minute = number(2, in: 0...59) else {
            return nil
        }
        var seconds: Double = Double(hour * 3600 + minute * 60)
        if skip(":") {
            guard let second = number(2, in: 0...59), let fraction = skip(".") ? fraction() : 0 else { return nil }
            seconds += Double(second) + fraction
        }
        return zoneOffset().map { seconds - Double($0) }
    }

    mutating func skip(_ character: Unicode.Scalar) -> Bool {
        guard bytes.first == .ascii(character) else { return false }
        bytes.removeFirst()
        return true
    }

    mutating func number(_ width: Int, in range: ClosedRange<Int>) -> Int? {
        guard bytes.count >= width, bytes.prefix(width).allSatisfy(\.isDigit) else { return nil }
        let value: Int = bytes.prefix(width).reduce(0) { $0 * 10 + Int($1 - 0x30) }
        bytes.removeFirst(width)
        return range.contains(value) ? value : nil
    }

    private mutating func fraction() -> Double? {
        let digits: ArraySlice<UInt8> = bytes.prefix { $0.isDigit }
        bytes.removeFirst(digits.count)
        return digits.isEmpty ? nil : Double("0." + String(decoding: digits, as: UTF8.self))
    }

    private mutating func zoneOffset() -> Int? {
        if skip("Z") { return 0 }
        let isBehind: Bool = skip("-")
        guard isBehind || skip("+"), let hours = number(2, in: 0...23),
            let minutes = skip(":") || !bytes.isEmpty ? number(2, in: 0...59) : 0
        else { return nil }
        return (hours * 3600 + minutes * 60) * (isBehind ? -1 : 1)
    }
}
