import FoundationEssentials
import PinlatchKeys
import PinlatchSQLite

extension SQLiteValue {
    /// Seconds since 2001, as `Date` holds them, so that none is rounded. SQLite drops the sign of a zero.
    init(_ date: Date) {
        let seconds: Double = date.timeIntervalSinceReferenceDate
        self = .real(seconds == 0 ? 0 : seconds)
    }

    init(_ flag: Bool) { self = .integer(flag ? 1 : 0) }

    var date: Date? { if case .real(let seconds) = self { Date(timeIntervalSinceReferenceDate: seconds) } else { nil } }
    var flag: Bool? { integer.map { $0 != 0 } }

    /// Refuses what SQLite would store as null, or would report as damage.
    func checked() throws(SQLiteStoreError) -> SQLiteValue {
        if case .real(let number) = self, number.isNaN {
            throw SQLiteStoreError(.badArgument, "a date is not a number; check the clock that made it")
        }
        let size: Int = blob?.count ?? text?.utf8.count ?? 0
        guard size <= 1 << 20 else {
            throw SQLiteStoreError(.badArgument, "a value has \(size) bytes, and the store takes up to 1 MiB")
        }
        return self
    }
}

extension EnrolledKey {
    /// In the order of `SQLiteTable.keys`.
    var row: [SQLiteValue] {
        [
            .text(id), .text(account), .text(kind.rawValue), .blob(publicKey.x963Representation),
            device.map(SQLiteValue.text) ?? .null, SQLiteValue(enrolledAt), .integer(Int64(counter)),
            receipt.map(SQLiteValue.blob) ?? .null, SQLiteValue(isRevoked),
        ]
    }

    init(row: [SQLiteValue]) throws(SQLiteStoreError) {
        guard let id = row[0].text, let account = row[1].text, let kind = row[2].text, let point = row[3].blob,
            let key = try? DevicePublicKey(x963Representation: point), let enrolledAt = row[5].date,
            let counter = row[6].integer.flatMap({ UInt32(exactly: $0) }), let isRevoked = row[8].flag
        else { throw SQLiteTable.keys.damage }
        self.init(
            id: id, account: account, kind: Kind(rawValue: kind), publicKey: key, device: row[4].text,
            enrolledAt: enrolledAt, counter: counter, receipt: row[7].blob, isRevoked: isRevoked)
    }
}

extension DeviceBits {
    init(row: [SQLiteValue]) throws(SQLiteStoreError) {
        guard let bit0 = row[1].flag, let bit1 = row[2].flag, let month = row[3].text else {
            throw SQLiteTable.devices.damage
        }
        self.init(bit0: bit0, bit1: bit1, month: month)
    }
}
