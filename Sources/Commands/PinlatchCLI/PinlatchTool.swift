import PinlatchCommandLine
import PinlatchFetch

@main
enum PinlatchTool {
    static let command: Command = .init(
        "pinlatch", summary: "Certificate pinning and App Transport Security, from one property list",
        example: "pinlatch fetch --policy Info.plist https://api.example.com/",
        commands: [
            FetchCommand.command, Verify.command, Explain.command, Lint.command, PinCommand.command, Probe.command,
            Import.command,
            Update.command, Proxy.command,
            Demo.command,
        ])

    static func main() async { await command.main() }
}

/// `pinlatch fetch`.
enum FetchCommand {
    static let command: Command = .init(
        "fetch", summary: "Request each URL under a policy, following redirects", operands: .oneOrMore("URL"),
        options: Fetch.options,
        example: "pinlatch fetch --policy Info.plist -H 'Accept: application/json' https://api.example.com/status"
    ) { try await Fetch($0, $1).run() }
}
