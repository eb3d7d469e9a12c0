import Foundation
import PinlatchTesting

/// Another maker's TLS server on 127.0.0.1. It is killed when this is dropped.
package final class ProtocolServer: Sendable {
    package static let redis: Program = .named("redis-server", orIn: [Locations.tools.path])
    package static let mosquitto: Program = .named("mosquitto", orIn: ["/usr/sbin", Locations.tools.path])
    package static let python: Program = .at(Locations.venv.appending(path: "python"))

    package let port: Int
    package let process: ChildProcess
    private let scratch: ScratchFolder

    private init(
        _ program: Program, showing identity: TestIdentity, readyAt sign: String,
        arguments: (Int, ScratchFolder) throws -> [String]
    ) async throws {
        let scratch = try ScratchFolder()
        try scratch.write("chain.pem", identity.chainPEM)
        try scratch.write("key.pem", identity.key.pem)
        self.scratch = scratch
        (port, process) = try await ChildProcess.onFreePort(unless: "in use") {
            try ChildProcess(program, arguments($0, scratch), in: scratch.url)
        } isListening: {
            ($0.output + $0.errors).contains(sign)
        }
    }

    package static func redis(showing identity: TestIdentity) async throws -> ProtocolServer {
        try await ProtocolServer(redis, showing: identity, readyAt: "Ready to accept") { port, _ in
            "--bind 127.0.0.1 --port 0 --tls-port \(port) --tls-cert-file chain.pem --tls-key-file key.pem"
                .split(separator: " ").map(String.init) + ["--tls-auth-clients", "no", "--logfile", "/dev/stderr"]
        }
    }

    package static func mosquitto(showing identity: TestIdentity) async throws -> ProtocolServer {
        try await ProtocolServer(mosquitto, showing: identity, readyAt: " running") { port, scratch in
            let settings =
                "user \(NSUserName())\nlistener \(port) 127.0.0.1\ncertfile chain.pem\nkeyfile key.pem\nallow_anonymous true\n"
            return ["-c", try scratch.write("mosquitto.conf", settings).path]
        }
    }

    /// Python's `websockets`. It prints each request's path, pings, and sends each message back in fragments.
    package static func webSockets(showing identity: TestIdentity) async throws -> ProtocolServer {
        let script = """
            import asyncio, ssl, sys, websockets.asyncio.server as server
            async def echo(socket):
                async for message in socket:
                    await (await socket.ping())
                    await socket.send([message[:1], message[1:]])
            async def main():
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain("chain.pem", "key.pem")
                async with server.serve(
                    echo, "127.0.0.1", int(sys.argv[1]), ssl=context, subprotocols=["chat"], max_size=None,
                    process_request=lambda _, request: print("request", request.path, flush=True),
                ):
                    print("ready", flush=True)
                    await asyncio.sleep(600)
            asyncio.run(main())
            """
        return try await ProtocolServer(python, showing: identity, readyAt: "ready") { port, _ in
            ["-c", script, "\(port)"]
        }
    }
}
