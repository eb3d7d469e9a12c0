import PinlatchCommandLine
import PinlatchFetch
import PinlatchKeys

/// `pinlatch-device request`.
enum Request {
    static let command: Command = .init(
        "request", summary: "Request each URL as `pinlatch fetch` does, signed with a device key",
        operands: .oneOrMore("URL"), options: [key, keyID, cover] + Option.ofAKey + Fetch.options,
        example: "pinlatch-device request https://api.example.com/orders --key device.key -d @order.json", action: run)

    private static let key: Option = .init("--key", value: "FILE", help: "The key that signs").required()
    private static let keyID: Option = .init(
        "--key-id", value: "ID", help: "The server's name for the key; by default, the hash of its public half")
    private static let cover: Option = .init("--cover", value: "NAME", help: "Sign this header too").repeating()

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let deviceKey: DeviceKey = try await KeyFile(arguments.required(key) { $0 }, arguments).deviceKey()
        let signer = try RequestSigningMiddleware(
            signingEveryRequestWith: deviceKey, keyID: arguments.value(keyID) { $0 },
            covering: arguments.values(cover) { $0 })
        return try await Fetch(arguments, console, middleware: [signer]).run()
    }
}

extension KeyError: CodedError {
    package var codeName: String { code.rawValue }
}
