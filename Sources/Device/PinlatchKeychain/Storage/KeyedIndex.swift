import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSQLite

/// Finds rows by tokens, which are HMACs of what items are known by.
///
/// Each token has an authenticated count of its rows. So an entry that is changed or lost is an error, and not an item
/// that quietly goes missing. The count of all items is kept even at zero and every query reads it, so an index that
/// was emptied does not pass for an empty group.
struct KeyedIndex {
    static let changed: KeychainError = .init(
        .changedIndex,
        "the index and the items disagree, so a row was changed or lost; restore a backup, or salvage by an export"
    )

    private let transaction: SQLiteTransaction
    private let key: WipedBytes
    /// The token that every item has.
    private let everyItem: Data

    init(transaction: SQLiteTransaction, key: WipedBytes) throws {
        self.transaction = transaction
        self.key = key
        everyItem = try Self.token(for: KeychainQuery.everyItem, key: key)
    }

    /// For a new group.
    func start() throws { try setCount(0, of: everyItem) }

    func total() throws -> Int { Int(clamping: try count(of: everyItem)) }

    func tokens(for terms: [[String]]) throws -> Set<Data> {
        Set(try terms.map { try Self.token(for: $0, key: key) })
    }

    /// The work depends on the number of rows under that one token, and not on the size of the store.
    func candidates(forRarestOf tokens: Set<Data>) throws -> (token: Data, ids: [Data]) {
        let counts: [(token: Data, count: Int64)] = try tokens.map { ($0, try count(of: $0)) }
        guard let (token, count) = counts.min(by: { $0.count < $1.count }) else { throw Self.changed }
        let ids: [Data] = try entries(under: token, limit: count + 1)
        guard ids.count == count, Set(ids).count == count else { throw Self.changed }
        return (token, ids)
    }

    func add(_ id: Data, under token: Data) throws {
        try setCount(count(of: token) + 1, of: token)
        try transaction.change("INSERT INTO lookup VALUES (?, ?)", [.blob(token), .blob(id)])
    }

    func remove(_ id: Data, under token: Data) throws {
        let count: Int64 = try count(of: token)
        let sql: String = "DELETE FROM lookup WHERE token = ? AND item = ?"
        guard count > 0, try transaction.change(sql, [.blob(token), .blob(id)]) == 1 else { throw Self.changed }
        try setCount(count - 1, of: token)
    }

    private static func token(for term: [String], key: WipedBytes) throws -> Data {
        try key.hmac(of: Fields.join(texts: term)).prefix(16)
    }

    private func entries(under token: Data, limit: Int64) throws -> [Data] {
        try transaction.rows("SELECT item FROM lookup WHERE token = ? LIMIT ?", [.blob(token), .integer(limit)])
            .map { $0[0].blob ?? Data() }
    }

    private func count(of token: Data) throws -> Int64 {
        guard let row = try transaction.rows("SELECT count, tag FROM tallies WHERE token = ?", [.blob(token)]).first
        else {
            guard token != everyItem, try entries(under: token, limit: 1).isEmpty else { throw Self.changed }
            return 0
        }
        guard let count = row[0].integer, (0..<Int64.max).contains(count), let stored = row[1].blob,
            try tag(of: token, count: count).equalsInConstantTime(stored)
        else { throw Self.changed }
        return count
    }

    private func setCount(_ count: Int64, of token: Data) throws {
        if count == 0, token != everyItem {
            try transaction.change("DELETE FROM tallies WHERE token = ?", [.blob(token)])
        } else {
            try transaction.change(
                "INSERT OR REPLACE INTO tallies VALUES (?, ?, ?)",
                [.blob(token), .integer(count), .blob(tag(of: token, count: count))])
        }
    }

    private func tag(of token: Data, count: Int64) throws -> Data {
        try key.hmac(of: Fields.join(plain: [Data("tally".utf8), token, Fields.number(UInt64(count))])).prefix(16)
    }
}
