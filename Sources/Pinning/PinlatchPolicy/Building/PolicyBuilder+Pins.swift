import FoundationEssentials
import PinlatchSupport

extension PolicyBuilder {
    func check(_ window: ValidityWindow, at place: Place) {
        guard [window.notBefore, window.notAfter].allSatisfy({ $0?.isInCalendar ?? true }) else {
            return log.error(at: place, "has an impossible date; give one between the years 1 and 9999")
        }
        if let start = window.notBefore, let end = window.notAfter, start >= end {
            log.error(
                at: place,
                "never counts: NotBefore (\(start.timestamp)) must come before NotAfter (\(end.timestamp))")
        }
    }

    func check(_ hash: SPKIHash, at place: Place) {
        guard Self.isOfNothing(hash) else { return }
        log.warning(
            at: place,
            "is the hash of empty input, which no key has; the command that made it failed, so compute it again")
    }

    /// Checks a whole list, whose members have been checked.
    func check(_ pins: [Pin], at place: Place) {
        guard !pins.isEmpty else {
            return log.error(at: place, "is empty; add a pin, or remove the key if the host is not to be pinned")
        }
        trustedKeys.append(Placed(pins.map(\.keyHash), at: place))
        let live: LazyFilterSequence<[Pin]> = pins.lazy.filter { [now] in $0.window.notAfter.map { $0 > now } ?? true }
        guard let first = live.first else {
            return log.warning(at: place, "every pin has ended; add the server's current key")
        }
        let firstKey: SPKIHash = live.first { !Self.isOfNothing($0.keyHash) }?.keyHash ?? first.keyHash
        if live.allSatisfy({ $0.keyHash == firstKey || Self.isOfNothing($0.keyHash) }) {
            log.warning(at: place, "has no backup pin, so losing one key locks the app out; add a spare key's pin")
        }
        if let end = live.compactMap(\.window.notAfter).min(), end.timeIntervalSince(now) <= Self.notice {
            log.warning(at: place, "a pin ends within 30 days, at \(end.timestamp); check that its successor is listed")
        }
    }

    /// Checks a whole list, whose members have been checked.
    func check(_ anchors: [Anchor], at place: Place) {
        guard !anchors.isEmpty else {
            return log.error(at: place, "is empty; add a certificate, or remove the key to trust the system's roots")
        }
        trustedKeys.append(Placed(anchors.map(\.certificate.keyHash), at: place))
        if anchors.allSatisfy({ $0.window.notAfter.map { $0.timeIntervalSince(now) <= Self.notice } ?? false }) {
            log.warning(
                at: place, "every anchor has ended or ends within 30 days, which refuses the host; add the next")
        }
    }

    private static func isOfNothing(_ hash: SPKIHash) -> Bool { hash.bytes.elementsEqual(hashOfNothing) }

    private static let notice: TimeInterval = 30 * 86_400
    private static let hashOfNothing: [UInt8] = Array(
        Data(base64Encoded: "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=") ?? Data())
}

extension Date {
    /// Whether the date is a number, and falls in the years 1 to 9999.
    var isInCalendar: Bool {
        (Date.distantPast.timeIntervalSince1970..<253_402_300_800).contains(timeIntervalSince1970)
    }
}
