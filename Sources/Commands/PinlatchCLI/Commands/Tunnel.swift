import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch tunnel`.
enum Tunnel {
    static let command: Command = .init(
        "tunnel", summary: "Carry each connection to a Unix socket over a TLS stream, under a policy",
        operands: .oneOrMore("SOCKET_PATH HOST:PORT"), options: Option.ofAClient + [.alpn],
        example: "pinlatch tunnel --policy Info.plist /run/app/redis.sock redis.example.com:6380", action: run)

    /// It outlasts a refusal, which an update may mend, and tells of it in its exit status.
    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        guard arguments.operands.count == 2 else { throw CommandFailure("give a socket's path, and then HOST:PORT") }
        let origin: Origin = try RequestTarget(URLArgument(endpoint: arguments.operands[1]).url).origin
        let client: PinnedClient = try await arguments.client(reportingOn: console, isLongLived: true)
        let status = Locked<ExitStatus>(.success)
        let stop = StopSignal(StopSignal.heeded)
        let tunnel: PinnedTunnel = try client.tunnel(
            at: .file(arguments.operands[0]), host: origin.host.description, port: origin.port,
            alpn: arguments.protocols()
        ) { error in status.withLock { $0 = $0.combined(with: console.report(error)) } }
        console.output.line("listening on \(arguments.operands[0].printable)")
        await stop.wait()
        tunnel.stop()
        await client.waitForReports()
        return status.current
    }
}
