import FoundationEssentials
import PinlatchSupport

extension ValidityWindow {
    /// When the last of the windows closes, or nil if one stays open.
    static func end(of windows: [ValidityWindow]) -> Date? {
        let ends: [Date] = windows.compactMap(\.notAfter)
        return ends.count == windows.count ? ends.max() : nil
    }

    var edges: [Date] { [notBefore, notAfter].compactMap { $0 } }

    /// The window's edges, to follow a pin or an anchor in a refusal.
    var annotation: String {
        (notBefore.map { "  from \($0.timestamp)" } ?? "") + (notAfter.map { "  until \($0.timestamp)" } ?? "")
    }
}
