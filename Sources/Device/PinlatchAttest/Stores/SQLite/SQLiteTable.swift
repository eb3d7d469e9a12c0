import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSQLite
import PinlatchSupport

/// A table whose rows start with an ID and, but for the nonces, end in a checksum.
///
/// SQLite does not notice a changed value, and one flipped bit could bring back a revoked key or lower a counter. The
/// checksum stops no one who can write the file.
struct SQLiteTable {
    let name: String
    /// Without the checksum.
    let columns: [String]
    var hasChecksum: Bool = true
    /// The first version of the format that has it. In an earlier file it reads as empty.
    var version: Int = 1

    static let challenges: Self = .init(name: "challenges", columns: ["id", "state", "expiry"])
    static let nonces: Self = .init(name: "nonces", columns: ["id", "expiry"], hasChecksum: false)
    static let devices: Self = .init(name: "devices", columns: ["id", "bit0", "bit1", "month"])
    static let keys: Self = .init(name: "keys", columns: EnrolledKey.columns)
    static let windows: Self = .init(name: "windows", columns: ["id", "counter", "unspent"], version: 2)
    static let revokedDevices: Self = .init(name: "revoked_devices", columns: ["id"], version: 2)

    var damage: SQLiteStoreError { SQLiteStoreError(RowFault.damaged(table: name)) }

    /// Each row has a value for each of `columns`.
    func rows(where column: String = "id", is value: SQLValue, in transaction: SQLiteTransaction) throws -> [[SQLValue]]
    {
        let found: [[SQLValue]] = try rows("WHERE \(column) = ?", [value.checked()], in: transaction)
        // SQLite trusts an index, which if damaged could lead to another's row.
        guard let index = columns.firstIndex(of: column), found.allSatisfy({ $0[index] == value }) else { throw damage }
        return found
    }

    /// The next rows in the order of their IDs. None marks the end.
    func rows(after id: SQLValue?, in transaction: SQLiteTransaction) throws -> [[SQLValue]] {
        try rows((id == nil ? "" : "WHERE id > ? ") + "ORDER BY id LIMIT 500", id.map { [$0] } ?? [], in: transaction)
    }

    /// False, and no change, if a unique value is taken.
    func add(_ row: [SQLValue], in transaction: SQLiteTransaction) throws -> Bool {
        try insert(row, onConflict: "DO NOTHING", in: transaction)
    }

    /// Adds the row, or overwrites the one with its ID.
    func put(_ row: [SQLValue], in transaction: SQLiteTransaction) throws {
        let changes: [String] = storedColumns.dropFirst().map { "\($0) = excluded.\($0)" }
        _ = try insert(row, onConflict: "(id) DO UPDATE SET \(changes.joined(separator: ", "))", in: transaction)
    }

    private var storedColumns: [String] { hasChecksum ? columns + ["checksum"] : columns }

    private func rows(_ clause: String, _ arguments: [SQLValue], in transaction: SQLiteTransaction) throws
        -> [[SQLValue]]
    {
        guard transaction.version >= version else { return [] }
        let sql: String = "SELECT \(storedColumns.joined(separator: ", ")) FROM \(name) \(clause)"
        return try transaction.rows(sql, arguments).map { row in
            let values: [SQLValue] = Array(row.prefix(columns.count))
            guard try !hasChecksum || row.last == checksum(of: values) else { throw damage }
            return values
        }
    }

    private func insert(_ row: [SQLValue], onConflict action: String, in transaction: SQLiteTransaction) throws -> Bool
    {
        let values: [SQLValue] = try row.map { try $0.checked() } + (hasChecksum ? [checksum(of: row)] : [])
        let places: String = values.map { _ in "?" }.joined(separator: ", ")
        return try transaction.change("INSERT INTO \(name) VALUES (\(places)) ON CONFLICT \(action)", values) == 1
    }

    private func checksum(of values: [SQLValue]) throws -> SQLValue {
        var whole = Data()
        for value in values {
            let (type, bytes): (String, Data) =
                switch value {
                case .null: ("n", Data())
                case .integer(let number): ("i", Data(String(number).utf8))
                case .real(let number): ("r", Data(String(number.bitPattern).utf8))
                case .text(let text): ("t", Data(text.utf8))
                case .blob(let data): ("b", data)
                }
            whole += Data("\(type)\(bytes.count):".utf8) + bytes
        }
        return .blob(try whole.sha256())
    }
}
