import FoundationEssentials
import PinlatchDeviceOpenSSL

extension DERElement {
    /// The first byte of an element of each type (X.690 §8.1.2).
    enum Identifier: UInt8 {
        case integer = 0x02
        case octetString = 0x04
        case sequence = 0x30
        case set = 0x31
    }

    func isA(_ type: Identifier) -> Bool { encoding.first == type.rawValue }

    /// The element that fills `der`, if it is of this type.
    static func only(_ type: Identifier, in der: Data) -> DERElement? {
        guard let elements = sequence(in: der), elements.count == 1, elements[0].isA(type) else { return nil }
        return elements[0]
    }
}
