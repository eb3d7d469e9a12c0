import FoundationEssentials
import PinlatchDeviceOpenSSL

/// A value under a key of its own, and that key under the class's.
struct SealedValue: Sendable {
    let rowKey: Data
    let value: Data

    func opened(as row: ItemRow, classKey: WipedBytes) throws -> WipedBytes {
        guard let key = try classKey.decrypt(rowKey, context: row.context(of: "row key")),
            let payload = try key.decrypt(value, context: row.context(of: "value"))
        else { throw ItemRow.changed }
        return payload
    }
}

extension SealedValue {
    init(_ payload: WipedBytes, as row: ItemRow, classKey: WipedBytes) throws {
        let key: WipedBytes = try .random(count: 32)
        rowKey = try classKey.encrypt(key, context: row.context(of: "row key"))
        value = try key.encrypt(payload, context: row.context(of: "value"))
    }
}
