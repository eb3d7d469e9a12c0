import Agent
import Foundation
import Pinlatch
import PinlatchTesting
import Synchronization

/// Takes the agent through a bad day, against a fleet's server on loopback.
@main
struct Rehearsal {
    struct Surprise: Error {
        let expected: String
    }

    static func main() async throws {
        let folder: URL = FileManager.default.temporaryDirectory.appending(path: "rehearsal-\(UUID())")
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
        defer { try? FileManager.default.removeItem(at: folder) }

        let authority = try TestAuthority()
        let first: TestIdentity = try authority.issue(for: Fleet.host)
        let fleet = try Fleet()
        let server = try TestServer(identity: first, handler: fleet.answer)
        let api: URL = try server.url(host: Fleet.host)
        try fleet.publish(pinning: first.key.hash, serial: 1, at: api)

        var configuration = ClientConfiguration()
        configuration.roots = TrustRoots([authority.certificate])
        configuration.addressOverrides = [try AddressOverride(host: Fleet.host, address: server.address)]
        configuration.proxy = .direct
        configuration.updates.stateFolder = folder
        let bundled = try TransportPolicy(plist: fleet.policy(pinning: first.key.hash, serial: 1, at: api))
        let agent = try Agent(api: api, password: "s3cret", policy: bundled, configuration: configuration)

        func count(_ path: String) -> Int { server.requests.count { $0.path == path } }
        try await agent.serve(storingIn: folder)
        try expect("It logs in, and holds a WebSocket", count("/login") == 1 && fleet.hasHeardOfUpgrade)
        try expect(
            "It resumes a download that was cut",
            server.requests.last { $0.path == "/firmware.bin" }?.header("Range") == "bytes=400000-"
                && Data(contentsOf: folder.appending(path: "firmware.bin")) == Fleet.firmware)

        fleet.endSessions()
        _ = try await agent.latestFirmware()
        try expect("It logs in again when its token has ended", count("/login") == 2)

        try server.replaceIdentity(authority.issue(for: Fleet.host))
        server.closeConnections()
        do {
            _ = try await agent.latestFirmware()
            throw Surprise(expected: "a refusal of the unknown key")
        } catch let refusal as Refusal {
            try expect("It refuses a key that no update names", refusal.code == .pinMismatch)
        }

        let next: TestIdentity = try authority.issue(for: Fleet.host)
        try server.replaceIdentity(next)
        try fleet.publish(pinning: next.key.hash, serial: 2, at: api)
        try await expect(
            "It survives a key rotation, by a signed update", agent.latestFirmware().path == "firmware.bin")
    }

    private static func expect(_ claim: String, _ holds: Bool) throws {
        guard holds else { throw Surprise(expected: claim) }
        print(claim + ".")
    }
}

/// The server's side.
final class Fleet: Sendable {
    static let host: String = "fleet.example.test"
    static let firmware: Data = .init(count: 1_000_000)
    private static let firmwareHash: String = "d29751f2649b32ff572b5e0a9f541ea660a50f94ff0beedfb0b692b924cc8025"

    private let signingKey: UpdateSigningKey
    private let state: Mutex<(token: String, update: Data, isUpgraded: Bool)> = .init(
        (UUID().uuidString, Data(), false))

    init() throws { signingKey = try UpdateSigningKey() }

    var hasHeardOfUpgrade: Bool { state.withLock { $0.isUpgraded } }

    func endSessions() { state.withLock { $0.token = UUID().uuidString } }

    func policy(pinning key: SPKIHash, serial: Int, at api: URL) -> Data {
        let plist: String = """
            <plist><dict><key>Pinlatch</key><dict>
              <key>Serial</key><integer>\(serial)</integer>
              <key>Expires</key><date>\((Date() + 86_400).ISO8601Format())</date>
              <key>Domains</key><dict>
                <key>\(Self.host)</key><dict><key>Pins</key><array><string>\(key)</string></array></dict>
              </dict>
              <key>Updates</key><dict>
                <key>URL</key><string>\(api.appending(path: "policy.json"))</string>
                <key>SigningKeys</key><array><string>\(signingKey.publicKey)</string></array>
              </dict>
            </dict></dict></plist>
            """
        return Data(plist.utf8)
    }

    func publish(pinning key: SPKIHash, serial: Int, at api: URL) throws {
        let update: Data = try signingKey.sign(plist: policy(pinning: key, serial: serial, at: api))
        state.withLock { $0.update = update }
    }

    @Sendable func answer(_ request: ReceivedRequest) -> TestResponse {
        let (token, update, _) = state.withLock { $0 }
        let json: KeyValuePairs<String, String> = ["Content-Type": "application/json"]
        switch request.path {
        case "/policy.json":
            return TestResponse(body: update)
        case "/login" where request.text == "password=s3cret":
            return TestResponse(headers: json, text: #"{"token": "\#(token)"}"#)
        case _ where request.header("Authorization") != "Bearer \(token)":
            return TestResponse(status: 401)
        case "/orders":
            return .webSocket { [self] socket in
                try socket.send("upgrade")
                let reply: WebSocketMessage? = try socket.receive()
                state.withLock { $0.isUpgraded = reply == .text("upgraded") }
            }
        case "/firmware":
            return TestResponse(headers: json, text: #"{"path": "firmware.bin", "sha256": "\#(Self.firmwareHash)"}"#)
        case "/firmware.bin" where request.header("Range") == "bytes=400000-":
            return TestResponse(
                status: 206, headers: ["Content-Range": "bytes 400000-999999/1000000"], body: Self.firmware[400_000...])
        default:
            return TestResponse(headers: ["ETag": "\"1\""], body: Self.firmware).cut(afterBodyBytes: 400_000)
        }
    }
}
