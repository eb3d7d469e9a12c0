import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch explain`.
enum Explain {
    static let command: Command = .init(
        "explain", summary: "Show the rules for a URL, and the key that each comes from", operands: .one("URL"),
        options: [.policy, .state, .noUpdates, .roots, .at, .json],
        example: "pinlatch explain --policy Info.plist https://api.example.com/",
        action: run)

    private static func run(_ arguments: Arguments, _ console: Console) throws -> ExitStatus {
        _ = try arguments.roots()
        let now: Date = try arguments.time() ?? Date()
        let bundled: TransportPolicy = try arguments.policy(warningOn: console)
        let stored: TransportPolicy? = try bundled.storedUpdate(by: arguments.updateSettings(), at: now)?.policy
        if let stored, !arguments.has(.json) {
            console.output.line("The stored update with serial \(stored.serial) is in force, in place of the file.")
        }
        for operand in arguments.operands {
            let explanation = Explanation(
                host: try URLArgument(operand).host, policy: stored ?? bundled,
                rootsFile: try arguments.value(.roots) { $0 }, now: now)
            console.output.line(
                arguments.has(.json)
                    ? try json(of: explanation, isStored: stored != nil).text()
                    : text(of: explanation, for: console.output))
        }
        return .success
    }

    private static func text(of explanation: Explanation, for stream: ConsoleStream) -> String {
        func lines(_ items: [Explanation.Item]) -> [String] {
            items.flatMap { item in
                ["  \(item.topic): \(item.statement)"] + item.details.map { "    " + $0 }
                    + ["    from \(item.keyPath ?? "the defaults")"]
            }.map(\.printable)
        }
        var all: [String] = [stream.styled("Rules for \(explanation.rules.host)", .heading)] + lines(explanation.items)
        if !explanation.weakenings.isEmpty {
            all += [stream.styled("Weakened by", .warning)] + lines(explanation.weakenings)
        }
        return all.joined(separator: "\n")
    }

    private static func json(of explanation: Explanation, isStored: Bool) -> JSON {
        func list(_ items: [Explanation.Item]) -> JSON {
            .array(
                items.map {
                    .object([
                        "topic": .string($0.topic), "statement": .string($0.statement),
                        "details": .array($0.details.map { .string($0) }), "keyPath": .string($0.keyPath),
                    ])
                })
        }
        let rules: HostRules = explanation.rules
        return .object([
            "host": .string(rules.host.description), "allowsCleartext": .boolean(rules.allowsCleartext),
            "minimumTLS": .string(rules.minimumTLS.description),
            "forwardSecrecy": .boolean(rules.requiresForwardSecrecy), "pinned": .boolean(explanation.isPinned),
            "requiresTransparency": .boolean(explanation.requiresTransparency),
            "stapling": .string(rules.stapling.rawValue), "refusedAsUnlisted": .boolean(rules.unlistedRefusal != nil),
            "clientCertificate": .string(rules.clientIdentity?.certificate.subject),
            "reportURLs": .array((rules.reporting?.urls ?? []).map { .string($0.absoluteString) }),
            "updateURL": .string(explanation.policy.updates?.url.absoluteString),
            "serial": .number(explanation.policy.serial), "isStoredUpdate": .boolean(isStored),
            "rules": list(explanation.items), "weakenings": list(explanation.weakenings),
        ])
    }
}
