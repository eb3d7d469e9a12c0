import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// Other makers' servers. Each has a twin with another key from the same CA, which must learn nothing.
@Suite struct RealServerTests {
    let stage: Stage
    let rogueIdentity: TestIdentity
    let client: PinnedClient

    init() throws {
        stage = try Stage()
        rogueIdentity = try stage.issuer.issue(for: api)
        client = try stage.client(.pinning(stage.pin))
    }

    @Test(.enabled(if: ProtocolServer.redis.isUsable))
    func redisDirectlyAndThroughATunnel() async throws {
        let honest = try await ProtocolServer.redis(showing: stage.identity)
        let rogue = try await ProtocolServer.redis(showing: rogueIdentity)
        let (scratch, failures) = (try ScratchFolder(), Awaited<[Refusal.Code?]>([]))
        func set(on server: ProtocolServer) async throws -> String {
            let socket = scratch.url.appending(path: "redis.sock")
            let tunnel = try client.tunnel(at: socket, host: api, port: server.port) { error in
                failures.update { $0.append((error as? Refusal)?.code) }
            }
            defer { tunnel.stop() }
            let output = try await Program.named("redis-cli").run(["-s", socket.path, "SET", "key", "s3cret"]).output
            if server === rogue { await failures.wait(timeLimit: .seconds(30)) { !$0.isEmpty } }
            return output
        }
        #expect(try await set(on: honest) == "OK\n")
        #expect(try await set(on: rogue) == "" && failures.current == [.pinMismatch])

        let stream = try await client.connect(host: api, port: honest.port)
        try await stream.write("GET key\r\n")
        #expect(try await stream.read(count: 12) == Data("$6\r\ns3cret\r\n".utf8))
        let asking = try await stage.client().connect(host: api, port: rogue.port)
        try await asking.write("INFO stats\r\n")
        #expect(
            try await String(decoding: asking.read(count: 400), as: UTF8.self).contains("total_net_input_bytes:12\r"))
    }

    @Test(.enabled(if: ProtocolServer.redis.isUsable))
    func aTunnelCutsOffADriverWhoseServerHasLeft() async throws {
        let server = try await ProtocolServer.redis(showing: stage.identity)
        let (scratch, failures) = (try ScratchFolder(), Awaited<[NetworkError.Code?]>([]))
        let socket = scratch.url.appending(path: "redis.sock")
        let tunnel = try client.tunnel(at: socket, host: api, port: server.port) { error in
            failures.update { $0.append((error as? NetworkError)?.code) }
        }
        defer { tunnel.stop() }
        let driver = """
            import socket, sys, time
            s = socket.socket(socket.AF_UNIX); s.connect(sys.argv[1]); s.sendall(b"QUIT\\r\\n")
            for _ in range(600): time.sleep(0.05); s.sendall(b"PING\\r\\n")
            """
        #expect(try await Program.named("python3").run(["-c", driver, socket.path]).status == 1)
        await failures.wait(timeLimit: .seconds(30)) { !$0.isEmpty }
        #expect(failures.current == [.connectionLost])
    }

    @Test(.enabled(if: ProtocolServer.mosquitto.isUsable))
    func mosquitto() async throws {
        let honest = try await ProtocolServer.mosquitto(showing: stage.identity)
        let rogue = try await ProtocolServer.mosquitto(showing: rogueIdentity)
        // MQTT 3.1.1's CONNECT, and its acceptance.
        let hello = Data([0x10, 18, 0, 4] + "MQTT".utf8 + [4, 2, 0, 60, 0, 6] + "s3cret".utf8)
        try await expectRefusal(.pinMismatch) { try await client.connect(host: api, port: rogue.port).write(hello) }
        let stream = try await client.connect(host: api, port: honest.port)
        try await stream.write(hello)
        #expect(try await stream.read(count: 4) == Data([0x20, 2, 0, 0]))
        try await honest.process.wait(for: "its log") { honest.process.errors.contains("as s3cret") ? true : nil }
        try await rogue.process.wait(for: "its log") { rogue.process.errors.contains("alert") ? true : nil }
        #expect(!rogue.process.errors.contains("New client"))
    }

    @Test(.enabled(if: PostgreSQLServer.program.isUsable))
    func postgreSQLByStartTLS() async throws {
        async let twin = PostgreSQLServer(showing: rogueIdentity)
        let (honest, rogue) = try await (PostgreSQLServer(showing: stage.identity), twin)
        func logIn(to server: PostgreSQLServer) async throws -> Data {
            let stream = try await client.connect(host: api, port: server.port) { preamble in
                try await preamble.write(Data([0, 0, 0, 8, 4, 210, 22, 47]))
                #expect(try await preamble.read(count: 1) == Data("S".utf8))
            }
            let fields = Data("user\0pinlatch\0database\0postgres\0\0".utf8)
            try await stream.write(Data([0, 0, 0, UInt8(8 + fields.count), 0, 3, 0, 0]) + fields)
            return try await stream.read(count: 9).prefix(9)
        }
        try await expectRefusal(.pinMismatch) { try await logIn(to: rogue) }
        #expect(try await logIn(to: honest) == Data("R".utf8) + [0, 0, 0, 8, 0, 0, 0, 0])
        #expect(honest.log.contains("user=pinlatch database=postgres SSL enabled") && !rogue.log.contains("user="))
    }

    @Test func pythonsWebSockets() async throws {
        let honest = try await ProtocolServer.webSockets(showing: stage.identity)
        let rogue = try await ProtocolServer.webSockets(showing: rogueIdentity)
        let options = WebSocketOptions(subprotocols: ["other", "chat"], fragmentSize: 1000)
        try await expectRefusal(.pinMismatch) { try await client.webSocket(url("wss://\(api):\(rogue.port)/s3cret")) }
        let socket = try await client.webSocket(url("wss://\(api):\(honest.port)/s3cret"), options: options)
        for message: WebSocketMessage in [.text("κόσμε"), .binary(TestResponse.generatedBytes(in: 0..<300_000))] {
            try await socket.send(message)
            #expect(try await socket.receive() == message)
        }
        try await socket.ping()
        try await socket.close(code: .goingAway)
        #expect(socket.subprotocol == "chat" && socket.closure?.code == .goingAway)
        #expect(honest.process.output.contains("request /s3cret") && !rogue.process.output.contains("request"))
    }
}
