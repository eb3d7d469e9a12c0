import FoundationEssentials
import PinlatchSupport

extension Data {
    /// Decodes base64 (RFC 4648 §4), with its padding or with none.
    init?(lenientBase64 text: some Sequence<UInt8>) {
        var digits = Data(text)
        // Foundation insists on padding, and then takes any amount of it.
        let given: Int = digits.reversed().prefix { $0 == .ascii("=") }.count
        let needed: Int = (4 - (digits.count - given) % 4) % 4
        guard needed < 3, given == 0 || given == needed else { return nil }
        digits += repeatElement(.ascii("="), count: needed - given)
        self.init(base64Encoded: digits)
    }
}

extension Date {
    /// Reads `2027-03-01`, which means 00:00 UTC, or a day and a time with its zone, as in `2027-03-01T09:30:00+01:00`.
    package init?(iso8601 text: String) {
        guard text.utf8.count <= 64, !text.hasPrefix("0000") else { return nil }
        // Foundation's reader takes neither a day alone, nor a time without seconds, nor a long fraction.
        let full: String = text.utf8.count == 10 ? text + "T00:00Z" : text
        let zone = full.dropFirst(16).drop { !"Z+-".contains($0) }
        let local = full[..<zone.startIndex]
        let whole = local.prefix(19) + (local.count == 16 ? ":00Z" : "Z")
        let fraction = local.dropFirst(19)
        // It rolls 30 February over into March, so the date must read back as it was written.
        guard let date = try? Date(String(whole), strategy: .iso8601), date.timestamp == whole,
            let offset = Self.seconds(inZone: zone), let rest = Self.seconds(inFraction: fraction)
        else { return nil }
        self = date + rest - offset
    }

    private static func seconds(inFraction text: Substring) -> Double? {
        let isWellFormed: Bool = text.count > 1 && text.first == "." && text.utf8.dropFirst().allSatisfy(\.isDigit)
        return text.isEmpty ? 0 : isWellFormed ? Double("0" + text) : nil
    }

    /// `Z`, `+01`, `+0100` or `+01:00`.
    private static func seconds(inZone text: Substring) -> Double? {
        if text == "Z" { return 0 }
        let shape = String(decoding: text.utf8.dropFirst().map { $0.isDigit ? .ascii("0") : $0 }, as: UTF8.self)
        guard text.first != "Z", ["00", "0000", "00:00"].contains(shape),
            let hours = Int(text.dropFirst().prefix(2)), let minutes = shape == "00" ? 0 : Int(text.suffix(2)),
            hours < 24, minutes < 60
        else { return nil }
        return Double((hours * 3600 + minutes * 60) * (text.first == "-" ? -1 : 1))
    }
}
