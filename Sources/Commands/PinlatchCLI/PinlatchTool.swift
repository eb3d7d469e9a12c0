import PinlatchCommandLine

@main
enum PinlatchTool {
    static let command: Command = .init(
        "pinlatch", summary: "Certificate pinning and App Transport Security, from one property list",
        example: "pinlatch fetch --policy Info.plist https://api.example.com/",
        commands: [
            FetchCommand.command, Connect.command, Tunnel.command, Verify.command, Explain.command, Lint.command,
            PinCommand.command, Probe.command, Import.command, BundleCommand.command, Update.command, Proxy.command,
            Demo.command,
        ])

    static func main() async { await command.main() }
}
