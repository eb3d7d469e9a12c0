import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport
import PinlatchTesting

/// `pinlatch proxy`.
enum Proxy {
    static let command: Command = .init(
        "proxy", summary: "Run a rogue-CA proxy on loopback, to see whether an app can be intercepted",
        options: [listen, caOut, upstreamRoots, .resolve],
        example: "pinlatch proxy --listen 127.0.0.1:8080 --ca-out rogue.pem", action: run)

    private static let listen: Option = .init(
        "--listen", value: "ADDRESS:PORT", help: "A loopback address; by default a free port of 127.0.0.1")
    private static let caOut: Option = .init(
        "--ca-out", value: "FILE", help: "Where to write the rogue CA's certificate, for the app to trust"
    ).required()
    private static let upstreamRoots: Option = .init(
        "--upstream-roots", value: "FILE", help: "Verify real servers by these roots in place of the system's")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let (address, port): (String, Int) = try arguments.value(listen, endpoint) ?? ("127.0.0.1", 0)
        let caFile: OutputFile = try arguments.required(caOut) { try OutputFile($0) }
        let addresses: [(String, String)] = try arguments.values(.resolve, ResolveArgument.init)
            .map { ("\($0.host):\($0.port)", $0.address.description) }
        let stop = StopSignal()
        let proxy = try RogueProxy(
            upstreamRoots: arguments.value(upstreamRoots) { try X509Certificate.all(contentsOf: .file($0)) },
            resolve: Dictionary(addresses) { $1 }, address: address, port: port,
            onEvent: { console.output.line(describe($0, for: console.output)) })
        // Only now: if the port is taken, the file may belong to the proxy that has it.
        try await caFile.write(Data(proxy.authority.certificate.pem.utf8))
        console.output.line("listening on \(proxy.url.absoluteString)")
        await stop.wait()
        proxy.stop()
        return .success
    }

    private static func endpoint(_ text: String) throws -> (String, Int) {
        guard let colon = text.lastIndex(of: ":"), let port = UInt16(text[colon...].dropFirst()) else {
            throw CommandFailure("write a loopback address and a port up to 65535, as in 127.0.0.1:8080")
        }
        let address: String = try HostName(String(text[..<colon])).description
        return (address == "localhost" ? "127.0.0.1" : address, Int(port))
    }

    /// Each line starts with our own mark, so that captured text can't pass for an event.
    private static func describe(_ event: InterceptionEvent, for stream: ConsoleStream) -> String {
        let number: String = "[\(event.connection)]"
        guard event.kind == .request || event.kind == .response else {
            let kind: String = stream.styled(event.kind.description, event.kind == .refused ? .good : .bad)
            let reason: String = event.data.isEmpty ? "" : ": " + event.text.printable
            return "\(number) \(kind) \(event.host.printable):\(event.port)\(reason)"
        }
        var lines: [Substring] = event.text.printableLines.split(separator: "\n", omittingEmptySubsequences: false)
        if lines.count > 1, lines.last == "" { lines.removeLast() }
        return lines.map { "\(number) \(event.kind == .request ? ">" : "<") \($0)" }.joined(separator: "\n")
    }
}
