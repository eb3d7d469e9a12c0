import FoundationEssentials
import PinlatchKeys
import PinlatchSupport

/// What the SQLite store and the PostgreSQL store have in common: the same rows, and listing all keys.
package protocol DatabaseStore: AttestationStore {
    /// The next keys in the order of their IDs' bytes. None marks the end.
    func keys(after id: String?) async throws -> [EnrolledKey]
}

/// A value that a store can't keep, or a row that it can't have written.
enum RowFault: Error {
    case badArgument(String)
    case damaged(table: String)

    var reason: String {
        switch self {
        case .badArgument(let reason): reason
        case .damaged(let table): "a row of the table `\(table)` is damaged; restore the store from a backup"
        }
    }
}

extension SQLValue {
    /// Seconds since 2001, as `Date` holds them, so that none is rounded. SQLite drops the sign of a zero.
    init(_ date: Date) {
        let seconds: Double = date.timeIntervalSinceReferenceDate
        self = .real(seconds == 0 ? 0 : seconds)
    }

    init(_ flag: Bool) { self = .integer(flag ? 1 : 0) }

    var date: Date? { if case .real(let seconds) = self { Date(timeIntervalSinceReferenceDate: seconds) } else { nil } }
    var flag: Bool? { integer.map { $0 != 0 } }

    /// SQLite would store a NaN as null, and PostgreSQL takes it for later than any date.
    func checked() throws(RowFault) -> SQLValue {
        let size: Int
        switch self {
        case .real(let number) where number.isNaN:
            throw .badArgument("a date is not a number; check the clock that made it")
        case .text(let text): size = text.utf8.count
        case .blob(let data): size = data.count
        default: size = 0
        }
        guard size <= 1 << 20 else { throw .badArgument("a value has \(size) bytes, and the store takes up to 1 MiB") }
        return self
    }
}

extension EnrolledKey {
    static let columns: [String] = [
        "id", "account", "kind", "public_key", "device", "enrolled_at", "counter", "receipt", "revoked",
    ]

    /// In the order of `columns`.
    var row: [SQLValue] {
        [
            .text(id), .text(account), .text(kind.rawValue), .blob(publicKey.x963Representation),
            device.map(SQLValue.text) ?? .null, SQLValue(enrolledAt), .integer(Int64(counter)),
            receipt.map(SQLValue.blob) ?? .null, SQLValue(isRevoked),
        ]
    }

    init(row: [SQLValue]) throws(RowFault) {
        guard row.count == Self.columns.count, let id = row[0].text, let account = row[1].text, let kind = row[2].text,
            let point = row[3].blob, let key = try? DevicePublicKey(x963Representation: point),
            let enrolledAt = row[5].date, let counter = row[6].integer.flatMap({ UInt32(exactly: $0) }),
            let isRevoked = row[8].flag
        else { throw .damaged(table: "keys") }
        self.init(
            id: id, account: account, kind: Kind(rawValue: kind), publicKey: key, device: row[4].text,
            enrolledAt: enrolledAt, counter: counter, receipt: row[7].blob, isRevoked: isRevoked)
    }
}

extension DeviceBits {
    init(row: [SQLValue]) throws(RowFault) {
        guard row.count == 4, let bit0 = row[1].flag, let bit1 = row[2].flag, let month = row[3].text else {
            throw .damaged(table: "devices")
        }
        self.init(bit0: bit0, bit1: bit1, month: month)
    }
}
