import FoundationEssentials

extension HeaderFields {
    /// The wait that `Retry-After` asks for (RFC 9110 §10.2.3), the longest if there are several. Nil if none is valid.
    ///
    /// A date is measured from the response's own `Date`, so that the two machines' clocks need not agree.
    func retryDelay(now: Date) -> Duration? {
        let sent: Date = self["Date"].flatMap { Date(httpDate: $0, now: now) } ?? now
        return values(for: "Retry-After").compactMap { value -> Duration? in
            if !value.isEmpty, value.utf8.allSatisfy({ (0x30...0x39).contains($0) }) {
                return .seconds(Int64(value) ?? .max)
            }
            return Date(httpDate: value, now: now).map { .seconds(Swift.max(0, $0.timeIntervalSince(sent))) }
        }.max()
    }
}

extension Date {
    private static let months: [Substring] = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(separator: " ")

    /// Reads any of the three forms of RFC 9110 §5.6.7. `now` settles the century of a two-digit year.
    init?(httpDate text: String, now: Date) {
        var words: [Substring] = Array(text.split { " ,-:".contains($0) }.dropFirst())
        // The asctime form has the month first, the year last and no zone.
        if words.count == 6 { words = [1, 0, 5, 2, 3, 4].map { words[$0] } + ["GMT"] }
        guard words.count == 7, words[6] == "GMT", let month = Self.months.firstIndex(of: words[1]),
            let day = Int(words[0]), var year = Int(words[2]), let hour = Int(words[3]), let minute = Int(words[4]),
            let second = Int(words[5]), (1...31).contains(day), year <= 9999, hour < 24, minute < 60, second <= 60
        else { return nil }
        var calendar = Calendar(identifier: .gregorian)
        calendar.timeZone = .gmt
        if words[2].count == 2 {
            let latest: Int = calendar.component(.year, from: now) + 50
            year = latest - (latest - year) % 100
        }
        let parts = DateComponents(
            year: year, month: month + 1, day: day, hour: hour, minute: minute, second: second)
        guard let date = calendar.date(from: parts) else { return nil }
        self = date
    }
}
