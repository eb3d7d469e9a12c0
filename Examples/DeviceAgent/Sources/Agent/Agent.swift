import Foundation
import Pinlatch

/// A device's side of a fleet's API.
package struct Agent: Sendable {
    package struct Firmware: Codable, Sendable {
        package let path: String
        package let sha256: String
    }

    private struct Session: Decodable {
        let token: String
    }

    private let api: URL
    private let client: PinnedClient

    package init(api: URL, password: String, policy: TransportPolicy, configuration: ClientConfiguration) throws {
        let plain = try PinnedClient(policy: policy, configuration: configuration)
        var configuration: ClientConfiguration = configuration
        configuration.middleware = [
            try DefaultHeadersMiddleware(origin: api, headers: ["User-Agent": "DeviceAgent/1.0"]),
            // It logs in before the first request, and again whenever the token is turned away.
            try BearerTokenMiddleware(origin: api, token: nil) {
                try await plain.post(
                    api.appending(path: "login"), body: .form(["password": password]), expecting: .json(Session.self)
                ).body.token
            },
        ]
        self.api = api
        client = try PinnedClient(policy: policy, configuration: configuration)
    }

    /// Holds a WebSocket, and obeys each order that comes, until the server closes it.
    package func serve(storingIn folder: URL) async throws {
        let socket: WebSocket = try await surviving { try await client.webSocket(api.appending(path: "orders")) }
        for try await case .text("upgrade") in socket {
            try await upgrade(to: folder.appending(path: "firmware.bin"))
            try await socket.send("upgraded")
        }
    }

    package func latestFirmware() async throws -> Firmware {
        try await surviving {
            try await client.get(api.appending(path: "firmware"), expecting: .json(Firmware.self)).body
        }
    }

    private func upgrade(to file: URL) async throws {
        let firmware: Firmware = try await latestFirmware()
        try await surviving {
            try await client.download(
                api.appending(path: firmware.path), to: file, resuming: true, sha256: firmware.sha256)
        }
    }

    /// Tries again after a lost connection, and after a refusal if a signed update has come that may mend it.
    @discardableResult
    private func surviving<Result>(_ work: () async throws -> Result) async throws -> Result {
        for _ in 1...3 {
            let serial: Int = client.policy.serial
            do { return try await work() } catch let refusal as Refusal {
                _ = try? await client.refreshPolicy()
                guard client.policy.serial > serial else { throw refusal }
            } catch let error as NetworkError where error.code == .connectionLost {
                try await Task.sleep(for: .milliseconds(100))
            }
        }
        return try await work()
    }
}
