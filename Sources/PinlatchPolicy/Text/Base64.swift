import Foundation

extension Data {
    /// Decodes base64 (RFC 4648 §4) with or without padding, ignoring the unused last bits.
    init?(lenientBase64 text: some Sequence<UInt8>) {
        var digits: [UInt8] = Array(text)
        let length: Int = digits.count
        while digits.last == .ascii("="), length - digits.count < 2 { digits.removeLast() }
        guard digits.count % 4 != 1, digits.count == length || length.isMultiple(of: 4) else { return nil }
        var bytes: [UInt8] = []
        bytes.reserveCapacity(digits.count * 3 / 4)
        var pending: UInt32 = 0
        var pendingBits: UInt32 = 0
        for digit in digits {
            guard let value = digit.base64Value else { return nil }
            pending = pending << 6 | UInt32(value)
            pendingBits += 6
            if pendingBits >= 8 {
                pendingBits -= 8
                bytes.append(UInt8(truncatingIfNeeded: pending >> pendingBits))
            }
        }
        self.init(bytes)
    }
}

extension UInt8 {
    fileprivate var base64Value: UInt8? {
        if isLetter { return self >= .ascii("a") ? self - .ascii("a") + 26 : self - .ascii("A") }
        if isDigit { return self - .ascii("0") + 52 }
        return self == .ascii("+") ? 62 : self == .ascii("/") ? 63 : nil
    }
}
