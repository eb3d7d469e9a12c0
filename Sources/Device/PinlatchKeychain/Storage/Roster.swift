import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSQLite
import PinlatchSupport

/// The items of one tier, vouched for by that tier's key. The index can't do that: every open class has its key.
///
/// Its links are sorted by the HMAC of a name, and each names the next. So one link proves that a name is there, or that
/// it is not, and a link that was removed leaves a gap that none covers.
struct Roster {
    struct Key: Sendable {
        fileprivate let secret: WipedBytes
        fileprivate let id: Data

        init(ofTier key: WipedBytes) throws {
            secret = try key.subkey(for: "roster")
            id = try key.subkey(for: "roster id").data.prefix(16)
        }
    }

    private struct Link {
        let token: Data
        var next: Data
        /// The `fingerprint` of the item's row.
        let item: Data
    }

    static let broken: KeychainError = .init(
        .changedIndex, "the record of a class's items was changed or lost; restore a backup, or salvage by an export")

    private let transaction: SQLiteTransaction
    private let key: Key

    /// The first link has an empty token, and the last leads here, past every token.
    private static let end: Data = .init(repeating: 0xff, count: 17)

    /// Nil for a group of format 1, unless its keys say that it has been upgraded.
    init?(_ transaction: SQLiteTransaction, key: Key, isDemanded: Bool) throws {
        self.transaction = transaction
        self.key = key
        guard try isDemanded || !links("LIMIT 1", []).isEmpty else { return nil }
    }

    /// Makes an empty one.
    init(starting transaction: SQLiteTransaction, key: Key) throws {
        self.transaction = transaction
        self.key = key
        try put(Link(token: Data(), next: Self.end, item: Data()))
    }

    /// The fingerprint of the item that should have this name, if any should.
    func item(named name: String) throws -> Data? {
        let token: Data = try token(of: name)
        let link: Link = try link(covering: token)
        return link.token == token ? link.item : nil
    }

    func count() throws -> Int {
        let all: [Link] = try links("ORDER BY token", [])
        guard all.map(\.token) + [Self.end] == [Data()] + all.map(\.next) else { throw Self.broken }
        return all.count - 1
    }

    func add(_ row: ItemRow) throws {
        let token: Data = try token(of: row.item.name)
        var earlier: Link = try link(covering: token)
        try put(Link(token: token, next: earlier.next, item: row.fingerprint))
        guard earlier.token != token else { return }
        earlier.next = token
        try put(earlier)
    }

    /// False if the name was not there.
    func remove(name: String) throws -> Bool {
        let token: Data = try token(of: name)
        let link: Link = try link(covering: token)
        guard link.token == token else { return false }
        guard var earlier = try links("AND token < ? ORDER BY token DESC LIMIT 1", [.blob(token)]).first,
            earlier.next == token
        else { throw Self.broken }
        earlier.next = link.next
        try put(earlier)
        try transaction.change("DELETE FROM rosters WHERE roster = ? AND token = ?", [.blob(key.id), .blob(token)])
        return true
    }

    private func token(of name: String) throws -> Data {
        try key.secret.hmac(of: Fields.join(texts: ["name", name])).prefix(16)
    }

    private func link(covering token: Data) throws -> Link {
        guard let link = try links("AND token <= ? ORDER BY token DESC LIMIT 1", [.blob(token)]).first,
            !token.lexicographicallyPrecedes(link.token), token.lexicographicallyPrecedes(link.next)
        else { throw Self.broken }
        return link
    }

    private func links(_ clause: String, _ arguments: [SQLValue]) throws -> [Link] {
        guard transaction.version >= 2 else { return [] }
        return try transaction.rows(
            "SELECT token, next, item, tag FROM rosters WHERE roster = ? \(clause)", [.blob(key.id)] + arguments
        )
        .map { row in
            let fields: [Data] = row.map { $0.blob ?? Data() }
            let link = Link(token: fields[0], next: fields[1], item: fields[2])
            guard try tag(of: link).equalsInConstantTime(fields[3]) else { throw Self.broken }
            return link
        }
    }

    private func put(_ link: Link) throws {
        try transaction.change(
            "INSERT OR REPLACE INTO rosters VALUES (?, ?, ?, ?, ?)",
            [key.id, link.token, link.next, link.item, tag(of: link)].map(SQLValue.blob))
    }

    private func tag(of link: Link) throws -> Data {
        try key.secret.hmac(of: Fields.join(plain: [Data("link".utf8), link.token, link.next, link.item])).prefix(16)
    }
}
