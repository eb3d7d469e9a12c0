import Foundation
import PinlatchAttest
import PinlatchCommandLine
import PinlatchPostgreSQL
import PinlatchSupport

/// `pinlatch-device store`.
enum StoreCommand {
    static let command: Command = .init(
        "store", summary: "List and revoke a server's keys and devices, or move them to PostgreSQL",
        example: "pinlatch-device store keys --sqlite attestation.db --account ann",
        commands: [keys, devices, revoke, copy])

    private static let sqlite: Option = .init("--sqlite", value: "FILE", help: "A SQLite store")
    private static let postgreSQL: Option = .init(
        "--postgresql", value: "CONNECTION", help: "A PostgreSQL store, by a connection string with no password")
    private static let account: Option = .init("--account", value: "NAME", help: "Only this account's")
    private static let device: Option = .init("--device", value: "HASH", help: "A TPM, by its endorsement hash")
    private static let unknown: Option = .init("--not-enrolled", help: "Revoke the device though it has no key yet")
    private static let key: Option = .init("--key", value: "ID", help: "A key, by its ID")

    private static let keys: Command = .init(
        "keys", summary: "Print each key's ID, account, kind, device, date and state",
        options: [sqlite, postgreSQL, account, device, .json],
        example: "pinlatch-device store keys --sqlite attestation.db --account ann"
    ) { arguments, console in
        try await forEachKey(in: open(arguments), arguments) { key in
            try print(
                [
                    "id": key.id, "account": key.account, "kind": key.kind.rawValue, "device": key.device,
                    "enrolled": key.enrolledAt.timestamp, "state": key.isRevoked ? "revoked" : "active",
                ], arguments, console)
        }
        return .success
    }

    private static let devices: Command = .init(
        "devices", summary: "Print each TPM that has enrolled a key, and its state",
        options: [sqlite, postgreSQL, account, .json], example: "pinlatch-device store devices --sqlite attestation.db"
    ) { arguments, console in
        let store: any DatabaseStore = try await open(arguments)
        var hasLiveKey: [String: Bool] = [:]
        try await forEachKey(in: store, arguments) { key in
            if let device = key.device { hasLiveKey[device] = hasLiveKey[device] == true || !key.isRevoked }
        }
        for (device, isLive) in hasLiveKey.sorted(by: { $0.key < $1.key }) {
            let isRevoked: Bool = isLive ? false : try await store.isRevoked(device: device)
            try print(["device": device, "state": isRevoked ? "revoked" : "active"], arguments, console)
        }
        return .success
    }

    private static let revoke: Command = .init(
        "revoke", summary: "Refuse a key for good; or a TPM, with all its keys and enrolments",
        options: [sqlite, postgreSQL, key, device, unknown],
        example: "pinlatch-device store revoke --sqlite attestation.db --device \"$HASH\""
    ) { arguments, console in
        guard arguments.has(key) != arguments.has(device) else {
            throw CommandFailure("give either \(key) or \(device)")
        }
        let store: any DatabaseStore = try await open(arguments)
        if let id = try arguments.value(key, { $0 }) {
            guard try await store.revoke(key: id) else {
                throw CommandFailure("no key has this ID; `store keys` lists them")
            }
            console.note("revoked the key")
        } else {
            let hash: String = try arguments.required(device) { try SPKIHash($0).base64 }
            // Otherwise a slip in the hash would pass for a revocation.
            let count: Int = try await store.keys(ofDevice: hash).count
            guard count > 0 || arguments.has(unknown) else {
                throw CommandFailure(
                    "no key is of this device; `store devices` lists them, and \(unknown) revokes one that has none")
            }
            try await store.revoke(device: hash)
            console.note("revoked the device; its keys: \(count)")
        }
        return .success
    }

    private static let copy: Command = .init(
        "copy", summary: "Copy all of a SQLite store into an empty PostgreSQL store; stop the servers first",
        options: [sqlite.required(), postgreSQL.required()],
        example: "pinlatch-device store copy --sqlite attestation.db --postgresql postgresql:///devices"
    ) { arguments, console in
        let source: SQLiteAttestationStore = try await openSQLite(arguments)
        let counts: [(table: String, rows: Int)] = try await openPostgreSQL(arguments, creating: true).copy(source)
        for (table, rows) in counts { console.output.line("\(table): \(rows)") }
        return .success
    }

    private static func forEachKey(
        in store: any DatabaseStore, _ arguments: Arguments, _ body: (EnrolledKey) throws -> Void
    )
        async throws
    {
        let hash: String? = try arguments.value(device) { try SPKIHash($0).base64 }
        if let name = try arguments.value(account, { $0 }) {
            try await store.keys(ofAccount: name).filter { hash == nil || $0.device == hash }.sorted { $0.id < $1.id }
                .forEach(body)
        } else if let hash {
            try await store.keys(ofDevice: hash).sorted { $0.id < $1.id }.forEach(body)
        } else {
            var last: String?
            while case let page = try await store.keys(after: last), !page.isEmpty {
                try page.forEach(body)
                last = page.last?.id
            }
        }
    }

    /// One line: a JSON object, or the values between tabs.
    private static func print(_ fields: KeyValuePairs<String, String?>, _ arguments: Arguments, _ console: Console)
        throws
    {
        guard arguments.has(.json) else {
            return console.output.line(fields.map { $0.value?.printable ?? "-" }.joined(separator: "\t"))
        }
        let object: JSON = .object(Dictionary(uniqueKeysWithValues: fields.map { ($0.key, .string($0.value)) }))
        console.output.line(try object.text().split(separator: "\n").map { $0.drop { $0 == " " } }.joined())
    }

    private static func open(_ arguments: Arguments) async throws -> any DatabaseStore {
        guard arguments.has(sqlite) != arguments.has(postgreSQL) else {
            throw CommandFailure("give either \(sqlite) or \(postgreSQL)")
        }
        if arguments.has(sqlite) { return try await openSQLite(arguments) }
        return try await openPostgreSQL(arguments, creating: false)
    }

    private static func openSQLite(_ arguments: Arguments) async throws -> SQLiteAttestationStore {
        try await SQLiteAttestationStore(at: arguments.required(sqlite, URL.file), createsIfMissing: false)
    }

    private static func openPostgreSQL(_ arguments: Arguments, creating: Bool) async throws
        -> PostgreSQLAttestationStore
    {
        let text: String = try arguments.required(postgreSQL) { $0 }
        guard (try? ConnectionString(text))?.hasPassword != true else {
            throw CommandFailure(
                "other users can see a command's arguments; put the password in ~/.pgpass, or PGPASSFILE's file")
        }
        return try await PostgreSQLAttestationStore(
            connection: text, maximumConnections: 1, timeLimit: .seconds(60), createsIfMissing: creating)
    }
}

extension SQLiteStoreError: StatusError {
    package var exitStatus: ExitStatus { code == .busy || code == .unavailable ? .network : .usage }
}

extension PostgreSQLStoreError: StatusError {
    package var exitStatus: ExitStatus {
        [.unreachable, .timedOut, .outcomeUnknown, .unavailable].contains(code) ? .network : .usage
    }
}
