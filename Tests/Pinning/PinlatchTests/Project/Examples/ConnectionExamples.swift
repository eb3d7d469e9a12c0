import Foundation
import Pinlatch
import PinlatchTesting
import Testing

private struct NoTLS: Error {}

private func connections(
    client: PinnedClient, url: URL, evaluator: TrustEvaluator, chain: [X509Certificate], host: HostName
) async throws {
    let socket = try await client.webSocket(url, options: WebSocketOptions(subprotocols: ["chat"]))
    try await socket.send("hello")
    for try await message in socket {
        if case .text(let text) = message, text == "bye" { try await socket.close() }
    }

    for try await event in client.events(url) {
        print(event.type, event.id ?? "", event.data)
    }

    let stream = try await client.connect(host: "redis.example.com", port: 6380)
    try await stream.write("PING\r\n")
    let reply = try await stream.read(timeLimit: .seconds(5))
    await stream.close()

    let mail = try await client.connect(host: "smtp.example.com", port: 587) { preamble in
        while try await preamble.readLine().hasPrefix("220-") {}
        try await preamble.write("EHLO device\r\n")
        while try await preamble.readLine().hasPrefix("250-") {}
        try await preamble.write("STARTTLS\r\n")
        guard try await preamble.readLine().hasPrefix("220") else { throw NoTLS() }
    }

    let tunnel = try client.tunnel(at: URL(filePath: "/run/app/redis.sock"), host: "redis.example.com", port: 6380)
    defer { tunnel.stop() }

    try evaluator.evaluate(chain, for: host, version: .tls13, cipherSuite: "TLS_AES_128_GCM_SHA256")
    _ = (reply, mail)
}

private func servers(identity: TestIdentity) throws {
    let chat = try TestServer(identity: identity) { _ in
        .webSocket { socket in
            while let message = try socket.receive() { try socket.send(message) }
        }
    }
    let redis = try TestServer.stream(identity: identity) { stream in
        while stream.readLine() == "PING" { try stream.write("+PONG\r\n") }
    }
    _ = (chat, redis)
}
