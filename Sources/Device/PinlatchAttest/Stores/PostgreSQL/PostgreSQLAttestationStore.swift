import FoundationEssentials
import PinlatchPostgreSQL
import PinlatchSupport

/// A store in a PostgreSQL database, which any number of machines may share. It needs the trait `PostgreSQL`.
///
/// Each call is one statement, which is committed when it returns and is never repeated. Calls throw
/// `PostgreSQLStoreError`, or `CancellationError`.
public struct PostgreSQLAttestationStore: DatabaseStore, CustomReflectable {
    let pool: PostgreSQLPool
    /// For the statements that each verified request runs.
    private let batches: [String: StatementBatches]

    /// Connects, and makes the schema `pinlatch` and its tables if they are missing. Copies of a store share its pool.
    ///
    /// - Parameters:
    ///   - connection: A libpq connection string, such as `postgresql://app@db.example.com/devices?sslrootcert=ca.pem`.
    ///     For a host on another machine, `sslmode` is `verify-full` unless the string itself says otherwise.
    ///   - maximumConnections: From 1 to 1,000. Further calls wait.
    ///   - timeLimit: For each call, with that wait. From a millisecond to an hour.
    public init(connection: String, maximumConnections: Int = 10, timeLimit: Duration = .seconds(5)) async throws {
        try await self.init(
            connection: connection, maximumConnections: maximumConnections, timeLimit: timeLimit, createsIfMissing: true
        )
    }

    package init(connection: String, maximumConnections: Int, timeLimit: Duration, createsIfMissing: Bool) async throws
    {
        guard (1...1000).contains(maximumConnections), (.milliseconds(1) ... .seconds(3600)).contains(timeLimit) else {
            throw PostgreSQLStoreError(.badArgument, "give 1 to 1,000 connections, and from a millisecond to an hour")
        }
        // Tables that vanish later were lost or are another database's, and must not be made anew.
        let mayCreate = Locked<Bool>(createsIfMissing)
        defer { mayCreate.withLock { $0 = false } }
        do {
            pool = PostgreSQLPool(to: try ConnectionString(connection), size: maximumConnections, timeLimit: timeLimit)
            {
                if mayCreate.current { try PostgreSQLSchema.createIfMissing(on: $0) }
                try PostgreSQLSchema.check(on: $0)
            }
            batches = [Statement.key, Statement.spendNonce, Statement.spendCounter].reduce(into: [:]) { [pool] in
                $0[$1] = StatementBatches(of: $1, in: pool)
            }
            try await pool.call { _ in }
        } catch { throw PostgreSQLStoreError.translating(error) }
    }

    /// Shows nothing, since the connection string may hold a password.
    public var customMirror: Mirror { Mirror(self, children: [:]) }

    /// See `AttestationStore`.
    public func addChallenge(id: Data, state: Data, expiry: Date) async throws {
        try await run(Statement.addChallenge, [.blob(id), .blob(state), SQLValue(expiry)])
    }

    /// See `AttestationStore`.
    public func spendChallenge(id: Data) async throws -> (state: Data, expiry: Date)? {
        try await run(Statement.spendChallenge, [.blob(id)]) { row -> (state: Data, expiry: Date) in
            guard let state = row[0].blob, let expiry = row[1].date else { throw RowFault.damaged(table: "challenges") }
            return (state, expiry)
        }.first
    }

    /// See `AttestationStore`.
    public func spendNonce(id: Data, expiry: Date) async throws -> Bool {
        try await run(Statement.spendNonce, [.blob(id), SQLValue(expiry)])
    }

    /// See `AttestationStore`.
    public func bind(_ key: EnrolledKey) async throws -> Bool { try await run(Statement.bind, key.row) }

    /// See `AttestationStore`.
    public func key(id: String) async throws -> EnrolledKey? {
        try await run(Statement.key, [.text(id)], EnrolledKey.init(row:)).first
    }

    /// See `AttestationStore`.
    public func keys(ofAccount account: String) async throws -> [EnrolledKey] {
        try await run(Statement.keys + "account = $1", [.text(account)], EnrolledKey.init(row:))
    }

    /// See `AttestationStore`.
    public func keys(ofDevice device: String) async throws -> [EnrolledKey] {
        try await run(Statement.keys + "device = $1", [.text(device)], EnrolledKey.init(row:))
    }

    package func keys(after id: String?) async throws -> [EnrolledKey] {
        try await run(
            Statement.keys + "id \(id == nil ? ">=" : ">") $1 ORDER BY id LIMIT 1000", [.text(id ?? "")],
            EnrolledKey.init(row:))
    }

    /// See `AttestationStore`.
    public func spendCounter(_ counter: UInt32, ofKey id: String) async throws -> Bool {
        try await run(Statement.spendCounter, [.text(id), .integer(Int64(counter))])
    }

    /// See `AttestationStore`.
    public func setReceipt(ofKey id: String, to receipt: Data) async throws -> Bool {
        try await run(Statement.setReceipt, [.text(id), .blob(receipt)])
    }

    /// See `AttestationStore`.
    public func revoke(key id: String) async throws -> Bool { try await run(Statement.revokeKey, [.text(id)]) }

    /// See `AttestationStore`.
    public func revoke(device: String) async throws { try await run(Statement.revokeDevice, [.text(device)]) }

    /// See `AttestationStore`.
    public func isRevoked(device: String) async throws -> Bool { try await run(Statement.isRevoked, [.text(device)]) }

    /// See `AttestationStore`.
    public func bits(ofDevice device: String) async throws -> DeviceBits? {
        try await run(Statement.bits, [.text(device)], DeviceBits.init(row:)).first
    }

    /// See `AttestationStore`.
    public func setBits(ofDevice device: String, bit0: Bool?, bit1: Bool?, month: String) async throws {
        let bits: [SQLValue] = [bit0, bit1].map { $0.map(SQLValue.init) ?? .null }
        try await run(Statement.setBits, [.text(device)] + bits + [.text(month)])
    }

    /// See `AttestationStore`.
    public func prune(before time: Date) async throws {
        for table in ["challenges", "nonces"] {
            while try await run(Statement.prune(table), [SQLValue(time)]) {}
        }
    }

    /// Whether the statement gave a row.
    @discardableResult
    private func run(_ sql: String, _ arguments: [SQLValue]) async throws -> Bool {
        try await !run(sql, arguments) { _ in }.isEmpty
    }

    private func run<Value>(_ sql: String, _ arguments: [SQLValue], _ read: ([SQLValue]) throws -> Value) async throws
        -> [Value]
    {
        do {
            for argument in arguments { _ = try argument.checked() }
            if let shared = batches[sql] { return try await shared.run(arguments).map(read) }
            return try await pool.call { try $0.run(sql, arguments) }.map(read)
        } catch { throw PostgreSQLStoreError.translating(error) }
    }
}

private enum Statement {
    static let addChallenge: String = """
        INSERT INTO pinlatch.challenges VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET state = $2, expiry = $3
        """
    static let spendChallenge: String = "DELETE FROM pinlatch.challenges WHERE id = $1 RETURNING state, expiry"
    static let spendNonce: String = "INSERT INTO pinlatch.nonces VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING 1"

    static let bind: String = """
        INSERT INTO pinlatch.keys SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9
        WHERE NOT EXISTS (SELECT FROM pinlatch.revoked_devices WHERE id = $5) ON CONFLICT DO NOTHING RETURNING 1
        """
    /// A key is revoked with its device as it is read, so one that is bound in that moment is too.
    static let keys: String = """
        SELECT id, account, kind, public_key, device, enrolled_at, counter, receipt,
            CASE WHEN \(isLive) THEN 0 ELSE 1 END::bigint FROM pinlatch.keys WHERE\u{20}
        """
    static let key: String = keys + "id = $1"
    static let setReceipt: String = "UPDATE pinlatch.keys SET receipt = $2 WHERE id = $1 RETURNING 1"
    static let revokeKey: String = "UPDATE pinlatch.keys SET revoked = 1 WHERE id = $1 RETURNING 1"
    static let revokeDevice: String = "INSERT INTO pinlatch.revoked_devices VALUES ($1) ON CONFLICT DO NOTHING"
    static let isRevoked: String = "SELECT 1 FROM pinlatch.revoked_devices WHERE id = $1"

    /// `CounterWindow.spend`. PostgreSQL leaves a shift by 64 or more undefined.
    static let spendCounter: String = """
        UPDATE pinlatch.keys SET counter = greatest(counter, $2), unspent = CASE
            WHEN $2 > counter + 64 THEN -1
            WHEN $2 > counter THEN (unspent << ($2 - counter - 1)::int << 1) | ~((-1)::bigint << ($2 - counter - 1)::int)
            ELSE unspent & ~(1::bigint << (counter - $2 - 1)::int) END
        WHERE id = $1 AND \(isLive) AND CASE
            WHEN counter - $2 BETWEEN 1 AND 64 THEN (unspent >> (counter - $2 - 1)::int) & 1 = 1 ELSE $2 > counter END
        RETURNING 1
        """

    static let bits: String = "SELECT id, bit0, bit1, month FROM pinlatch.devices WHERE id = $1"
    static let setBits: String = """
        INSERT INTO pinlatch.devices VALUES ($1, coalesce($2::bigint, 0), coalesce($3::bigint, 0), $4)
        ON CONFLICT (id) DO UPDATE SET bit0 = coalesce($2, devices.bit0), bit1 = coalesce($3, devices.bit1), month = $4
        """

    /// Removes a batch that fits any time limit, and gives a row if there may be more. Servers share the work.
    static func prune(_ table: String) -> String {
        """
        WITH gone AS (DELETE FROM pinlatch.\(table) WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM pinlatch.\(table) WHERE expiry < $1 LIMIT 5000 FOR UPDATE SKIP LOCKED)) RETURNING 1)
        SELECT 1 FROM gone HAVING count(*) = 5000
        """
    }

    private static let isLive: String = """
        revoked = 0 AND (device IS NULL OR NOT EXISTS (SELECT FROM pinlatch.revoked_devices WHERE id = keys.device))
        """
}
