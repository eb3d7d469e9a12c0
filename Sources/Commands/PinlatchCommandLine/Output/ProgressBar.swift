import Foundation
import PinlatchSupport

/// One line that shows how much has come. It draws only on a terminal, and leaves nothing on it.
package final class ProgressBar: Sendable {
    private static let interval: Duration = .milliseconds(100)
    private static let cells: Int = 24
    /// Carriage return, then ECMA-48's "erase in line".
    private static let blankLine: String = "\r\u{1B}[K"

    private let stream: ConsoleStream
    /// Nil while nothing is shown.
    private let lastDrawn: Locked<ContinuousClock.Instant?> = .init(nil)

    package init(on stream: ConsoleStream) {
        self.stream = stream
    }

    package func show(_ count: Int64, of total: Int64?) {
        guard stream.canRedraw else { return }
        lastDrawn.withLock { last in
            if let last, .now < last + Self.interval { return }
            last = .now
            // A line that wrapped could not be erased.
            stream.write(Data((Self.blankLine + Self.text(count, of: total).prefix(stream.columns - 1)).utf8))
        }
    }

    package func erase() {
        lastDrawn.withLock { if $0.take() != nil { stream.write(Data(Self.blankLine.utf8)) } }
    }

    package static func text(_ count: Int64, of total: Int64?) -> String {
        guard let total, total > 0, (0...total).contains(count) else { return size(count) }
        let share = Double(count) / Double(total)
        let filled = Int(share * Double(cells))
        let bar = String(repeating: "#", count: filled) + String(repeating: "-", count: cells - filled)
        return "[\(bar)] \(Int(share * 100))%  \(size(count)) of \(size(total))"
    }

    private static func size(_ count: Int64) -> String {
        for (shift, unit) in [(30, "GiB"), (20, "MiB"), (10, "KiB")] where count >> shift > 0 {
            return "\(count >> shift).\((count % (1 << shift) * 10) >> shift) \(unit)"
        }
        return "\(count) B"
    }
}
