import FoundationEssentials
import PinlatchDeviceOpenSSL

/// A receipt's content: a SET of numbered fields, each a SEQUENCE of its number, a version and an OCTET STRING.
///
/// Field 4, the client data hash, is not read: Apple's server mangles it in a refreshed receipt.
package struct ReceiptFields {
    /// Real receipts have ten at most.
    package static let fieldLimit: Int = 64

    let appID: Data
    let certificate: Data
    let type: AppAttestReceipt.Kind
    let environment: String?
    let createdAt: Date
    package let riskMetric: Int?
    let notBefore: Date?
    let expiresAt: Date

    package init(_ content: Data) throws(AttestationFailure) {
        let values: [Data: Data] = try Self.values(in: content)
        func optional<Value>(_ number: UInt8, _ read: (Data) -> Value?) throws(AttestationFailure) -> Value? {
            guard let bytes = values[Data([number])] else { return nil }
            guard let value = read(bytes) else { throw .malformed("the receipt's field \(number) can't be read") }
            return value
        }
        func required<Value>(_ number: UInt8, _ read: (Data) -> Value?) throws(AttestationFailure) -> Value {
            guard let value = try optional(number, read) else { throw .malformed("the receipt has no field \(number)") }
            return value
        }
        appID = try required(2) { $0 }
        certificate = try required(3) { $0 }
        type = AppAttestReceipt.Kind(rawValue: try required(6, Self.text))
        environment = try optional(7, Self.text)
        createdAt = try required(12, Self.date)
        riskMetric = try optional(17, Self.count)
        notBefore = try optional(19, Self.date)
        expiresAt = try required(21, Self.date)
    }

    /// Each value, under the bytes of its number.
    private static func values(in content: Data) throws(AttestationFailure) -> [Data: Data] {
        guard let fields = DERElement.only(.set, in: content)?.children, fields.count <= fieldLimit else {
            throw .malformed("the receipt is not a set of at most \(fieldLimit) fields")
        }
        var values: [Data: Data] = [:]
        for field in fields {
            guard field.isA(.sequence), let parts = field.children, parts.count == 3, parts[0].isA(.integer),
                parts[1].isA(.integer), parts[2].isA(.octetString)
            else { throw .malformed("a field of the receipt is not a number, a version and a value") }
            guard values.updateValue(Data(parts[2].contents), forKey: Data(parts[0].contents)) == nil else {
                throw .malformed("the receipt repeats a field")
            }
        }
        return values
    }

    private static func text(_ bytes: Data) -> String? { String(validating: bytes, as: UTF8.self) }

    private static func date(_ bytes: Data) -> Date? { text(bytes).flatMap { Date(iso8601: $0) } }

    private static func count(_ bytes: Data) -> Int? {
        bytes.allSatisfy { (0x30...0x39).contains($0) } ? text(bytes).flatMap { Int($0) } : nil
    }
}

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
