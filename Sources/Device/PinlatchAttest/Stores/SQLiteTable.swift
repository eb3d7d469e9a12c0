import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSQLite

/// A table whose rows start with an ID and end in a checksum.
///
/// SQLite does not notice a changed value, and one flipped bit could bring back a revoked key or lower a counter. The
/// checksum stops no one who can write the file.
struct SQLiteTable {
    let name: String
    /// Without the checksum.
    let columns: [String]

    static let challenges: Self = .init(name: "challenges", columns: ["id", "state", "expiry"])
    static let devices: Self = .init(name: "devices", columns: ["id", "bit0", "bit1", "month"])
    static let keys: Self = .init(
        name: "keys",
        columns: ["id", "account", "kind", "public_key", "device", "enrolled_at", "counter", "receipt", "revoked"])

    var damage: SQLiteStoreError {
        SQLiteStoreError(.damaged, "a row of the table `\(name)` is damaged; restore the store from a backup")
    }

    /// Each row has a value for each of `columns`.
    func rows(where column: String = "id", is value: SQLiteValue, in transaction: SQLiteTransaction) throws
        -> [[SQLiteValue]]
    {
        let sql: String = "SELECT \(columns.joined(separator: ", ")), checksum FROM \(name) WHERE \(column) = ?"
        return try transaction.rows(sql, [value.checked()]).map { row in
            let values: [SQLiteValue] = row.dropLast()
            // SQLite trusts an index, which if damaged could lead to another's row.
            guard try row.last == checksum(of: values), columns.firstIndex(of: column).map({ values[$0] }) == value
            else { throw damage }
            return values
        }
    }

    /// False, and no change, if a unique value is taken.
    func add(_ row: [SQLiteValue], in transaction: SQLiteTransaction) throws -> Bool {
        try insert(row, onConflict: "DO NOTHING", in: transaction)
    }

    /// Adds the row, or overwrites the one with its ID.
    func put(_ row: [SQLiteValue], in transaction: SQLiteTransaction) throws {
        let changes: [String] = (columns.dropFirst() + ["checksum"]).map { "\($0) = excluded.\($0)" }
        _ = try insert(row, onConflict: "(id) DO UPDATE SET \(changes.joined(separator: ", "))", in: transaction)
    }

    private func insert(_ row: [SQLiteValue], onConflict action: String, in transaction: SQLiteTransaction) throws
        -> Bool
    {
        let sql: String = "INSERT INTO \(name) VALUES (\(String(repeating: "?, ", count: columns.count))?)"
        return try transaction.change(
            "\(sql) ON CONFLICT \(action)", row.map { try $0.checked() } + [checksum(of: row)])
            == 1
    }

    private func checksum(of values: [SQLiteValue]) throws -> SQLiteValue {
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
