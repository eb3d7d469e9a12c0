import PinlatchCommandLine
import PinlatchFetch

/// `pinlatch fetch`.
enum FetchCommand {
    static let command: Command = .init(
        "fetch", summary: "Request each URL under a policy, following redirects", operands: .oneOrMore("URL"),
        options: Fetch.options,
        example: "pinlatch fetch --policy Info.plist -H 'Accept: application/json' https://api.example.com/status"
    ) { try await Fetch($0, $1).run() }
}
