import FoundationEssentials
import PinlatchSQLite
import PinlatchSupport

/// A store in one file, which the processes of one user on one machine may share. It needs the trait `SQLite`.
///
/// Each call is one transaction, which is on the disk when it returns. Calls throw `SQLiteStoreError`, or
/// `CancellationError`.
public struct SQLiteAttestationStore: DatabaseStore {
    let database: SQLiteDatabase

    /// Opens and checks the file, or makes it with mode 0600 in a folder that exists. A file that is refused is left
    /// as it is. Copies of a store share its connection.
    public init(at file: URL) async throws { try await self.init(at: file, createsIfMissing: true) }

    package init(at file: URL, createsIfMissing: Bool) async throws {
        database = try await SQLiteStoreError.wrapping {
            let path: String = try file.localPath()
            let database = try await SQLiteDatabase(
                at: path, format: .attestationStore, createsIfMissing: createsIfMissing)
            try await database.read { try $0.checkAttestationStore(at: path) }
            return database
        }
    }

    /// See `AttestationStore`.
    public func addChallenge(id: Data, state: Data, expiry: Date) async throws {
        try await write { try SQLiteTable.challenges.put([.blob(id), .blob(state), SQLValue(expiry)], in: $0) }
    }

    /// See `AttestationStore`.
    public func spendChallenge(id: Data) async throws -> (state: Data, expiry: Date)? {
        try await write { transaction -> (state: Data, expiry: Date)? in
            guard let row = try SQLiteTable.challenges.rows(is: .blob(id), in: transaction).first else { return nil }
            guard let state = row[1].blob, let expiry = row[2].date else { throw SQLiteTable.challenges.damage }
            try transaction.change("DELETE FROM challenges WHERE id = ?", [.blob(id)])
            return (state, expiry)
        }
    }

    /// See `AttestationStore`.
    public func spendNonce(id: Data, expiry: Date) async throws -> Bool {
        try await write { try SQLiteTable.nonces.add([.blob(id), SQLValue(expiry)], in: $0) }
    }

    /// See `AttestationStore`.
    public func bind(_ key: EnrolledKey) async throws -> Bool {
        try await write { try key.device.map($0.isRevoked) != true && SQLiteTable.keys.add(key.row, in: $0) }
    }

    /// See `AttestationStore`.
    public func key(id: String) async throws -> EnrolledKey? {
        try await read { try SQLiteTable.keys.rows(is: .text(id), in: $0).first.map(EnrolledKey.init(row:)) }
    }

    /// See `AttestationStore`.
    public func keys(ofAccount account: String) async throws -> [EnrolledKey] {
        try await read {
            try SQLiteTable.keys.rows(where: "account", is: .text(account), in: $0).map(EnrolledKey.init(row:))
        }
    }

    /// See `AttestationStore`.
    public func keys(ofDevice device: String) async throws -> [EnrolledKey] {
        try await read {
            try SQLiteTable.keys.rows(where: "device", is: .text(device), in: $0).map(EnrolledKey.init(row:))
        }
    }

    package func keys(after id: String?) async throws -> [EnrolledKey] {
        try await read { try SQLiteTable.keys.rows(after: id.map(SQLValue.text), in: $0).map(EnrolledKey.init(row:)) }
    }

    /// See `AttestationStore`.
    public func spendCounter(_ counter: UInt32, ofKey id: String) async throws -> Bool {
        try await write { transaction in
            guard let row = try SQLiteTable.keys.rows(is: .text(id), in: transaction).first else { return false }
            var key = try EnrolledKey(row: row)
            var window: CounterWindow = try transaction.window(ofKeyIn: row)
            guard !key.isRevoked, window.spend(counter) else { return false }
            key.counter = window.highest
            try SQLiteTable.keys.put(key.row, in: transaction)
            try SQLiteTable.windows.put(
                [.text(id), .integer(Int64(window.highest)), .integer(Int64(bitPattern: window.unspent))],
                in: transaction)
            return true
        }
    }

    /// See `AttestationStore`.
    public func setReceipt(ofKey id: String, to receipt: Data) async throws -> Bool {
        try await change(id, by: { $0.receipt = receipt })
    }

    /// See `AttestationStore`.
    public func revoke(key id: String) async throws -> Bool { try await change(id, by: { $0.isRevoked = true }) }

    /// See `AttestationStore`.
    public func revoke(device: String) async throws {
        try await write { transaction in
            try SQLiteTable.revokedDevices.put([.text(device)], in: transaction)
            for row in try SQLiteTable.keys.rows(where: "device", is: .text(device), in: transaction) {
                var key = try EnrolledKey(row: row)
                key.isRevoked = true
                try SQLiteTable.keys.put(key.row, in: transaction)
            }
        }
    }

    /// See `AttestationStore`.
    public func isRevoked(device: String) async throws -> Bool { try await read { try $0.isRevoked(device: device) } }

    /// See `AttestationStore`.
    public func bits(ofDevice device: String) async throws -> DeviceBits? {
        try await read { try SQLiteTable.devices.rows(is: .text(device), in: $0).first.map(DeviceBits.init(row:)) }
    }

    /// See `AttestationStore`.
    public func setBits(ofDevice device: String, bit0: Bool?, bit1: Bool?, month: String) async throws {
        try await write { transaction in
            let old: DeviceBits? = try SQLiteTable.devices.rows(is: .text(device), in: transaction).first
                .map(DeviceBits.init(row:))
            let first: Bool = bit0 ?? old?.bit0 ?? false
            let second: Bool = bit1 ?? old?.bit1 ?? false
            try SQLiteTable.devices.put(
                [.text(device), SQLValue(first), SQLValue(second), .text(month)], in: transaction)
        }
    }

    /// See `AttestationStore`.
    public func prune(before time: Date) async throws {
        try await write { transaction in
            // With INDEXED BY, SQLite fails rather than scan a table.
            for table in ["challenges", "nonces"] {
                try transaction.change(
                    "DELETE FROM \(table) INDEXED BY \(table)_by_expiry WHERE expiry < ?", [SQLValue(time).checked()]
                )
            }
        }
    }

    /// The write lock is taken before the row is read, so no other process comes between.
    private func change(_ id: String, by edit: @escaping @Sendable (inout EnrolledKey) -> Void) async throws -> Bool {
        try await write { transaction in
            guard let row = try SQLiteTable.keys.rows(is: .text(id), in: transaction).first else { return false }
            var key = try EnrolledKey(row: row)
            edit(&key)
            try SQLiteTable.keys.put(key.row, in: transaction)
            return true
        }
    }

    private func read<Value: Sendable>(_ body: @escaping @Sendable (SQLiteTransaction) throws -> Value) async throws
        -> Value
    {
        try await SQLiteStoreError.wrapping { try await database.read(body) }
    }

    private func write<Value: Sendable>(_ body: @escaping @Sendable (SQLiteTransaction) throws -> Value) async throws
        -> Value
    {
        try await SQLiteStoreError.wrapping { try await database.write(body) }
    }
}

extension SQLiteTransaction {
    /// With no window for the key's present counter, all counters up to that are spent.
    func window(ofKeyIn row: [SQLValue]) throws -> CounterWindow {
        guard let highest = row[6].integer.flatMap({ UInt32(exactly: $0) }) else { throw SQLiteTable.keys.damage }
        let kept: [SQLValue]? = try SQLiteTable.windows.rows(is: row[0], in: self).first { $0[1] == row[6] }
        return CounterWindow(highest: highest, unspent: UInt64(bitPattern: kept?[2].integer ?? 0))
    }

    fileprivate func isRevoked(device: String) throws -> Bool {
        try !SQLiteTable.revokedDevices.rows(is: .text(device), in: self).isEmpty
    }
}
