import PinlatchCommandLine

@main
enum DeviceTool {
    static let command: Command = .init(
        "pinlatch-device",
        summary: "Keys that can't leave this machine, the secrets that they protect, and proof for a server",
        example: "pinlatch-device key create --out device.key",
        commands: [
            Doctor.command,
            KeyCommand.command,
            KeychainCommand.command,
            Seal.command,
            Open.command,
            Enrol.endorsement,
            Enrol.command,
            Request.command,
            StoreCommand.command,
            VerifyAttestation.command,
            Demo.command,
        ])

    static func main() async { await command.main() }
}
