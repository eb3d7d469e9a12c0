import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch update show`, `verify` and `install`.
extension Update {
    static let show: Command = .init(
        "show", summary: "Say what an update holds and who signed it, and with --policy what it changes",
        operands: .one("FILE"), options: [.policy, .state, .at, .json],
        example: "pinlatch update show policy.json --policy Info.plist"
    ) { try inspect($0, $1, isVerifying: false) }
    static let verify: Command = .init(
        "verify", summary: "Check an update as an app with this policy would, and say what it changes",
        operands: .one("FILE"), options: [.policy.required(), .state, .at, .json],
        example: "pinlatch update verify policy.json --policy Info.plist"
    ) { try inspect($0, $1, isVerifying: true) }
    static let install: Command = .init(
        "install", summary: "Check an update, and store it for the apps that have this policy", operands: .one("FILE"),
        options: [.policy.required(), .state, .at],
        example: "pinlatch update install policy.json --policy Info.plist --state /var/lib/agent", action: store)

    private static func store(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let update = try Data(readingFile: .file(arguments.operands.first ?? ""))
        var configuration: ClientConfiguration = try arguments.clientConfiguration(reportingOn: console)
        configuration.updates = try arguments.updateSettings()
        configuration.onEvent = { if $0.kind == .updateNotStored { console.note($0) } }
        let client = try PinnedClient(policy: arguments.policy(warningOn: console), configuration: configuration)
        let outcome: UpdateOutcome
        do { outcome = try await client.install(update: update) } catch let rejection as UpdateRejection {
            throw rejection.failure
        }
        guard outcome.isStored else { throw CommandFailure("the update is good, but could not be stored") }
        console.output.line("update \(outcome.serial) \(outcome.isNew ? "is" : "was already") installed")
        return .success
    }

    private static func inspect(_ arguments: Arguments, _ console: Console, isVerifying: Bool) throws -> ExitStatus {
        let now: Date = try arguments.time() ?? Date()
        let update = try Data(readingFile: .file(arguments.operands.first ?? ""))
        let bundled: PolicyOutline? = try arguments.value(.policy) { try PolicyOutline(contentsOf: .file($0), at: now) }
        // Only a folder that is named: the operator's own has nothing to do with the app's.
        let stored: Data? =
            arguments.has(.state)
            ? try bundled?.policy.storedUpdate(by: arguments.updateSettings(), at: now)?.update : nil
        let inForce: PolicyOutline? = try stored.map { try UpdateContents($0, at: now).outline } ?? bundled
        let contents: UpdateContents
        do throws(UpdateRejection) {
            if isVerifying {
                _ = try bundled?.policy.applying(update: update, over: inForce?.policy.serial ?? 0, at: now)
            }
            contents = try UpdateContents(update, at: now)
        } catch {
            let fields: [String: JSON] = [
                "verdict": .string("rejected"), "code": .string(error.code.rawValue), "reason": .string("\(error)"),
            ]
            if arguments.has(.json) { console.output.line(try JSON.object(fields).text()) }
            throw error.failure
        }
        let policy: TransportPolicy = contents.outline.policy
        // What the update holds may be ignored, and only a warning tells.
        for warning in policy.warnings { console.note(warning.description) }
        let signers: [String] = contents.signers(among: (bundled?.policy ?? policy).updates?.signingKeys ?? []).map {
            "\($0)"
        }
        let changes: [String]? = inForce?.changes(to: contents.outline)
        let strangers: Int = contents.signatureCount - signers.count
        guard !arguments.has(.json) else {
            let fields: [String: JSON] = [
                "verdict": .string(isVerifying ? "accepted" : nil), "serial": .number(policy.serial),
                "expires": .string(policy.expires?.timestamp), "signers": .array(signers.map { .string($0) }),
                "otherSignatures": .number(strangers), "holds": .array(contents.outline.lines.map { .string($0) }),
                "changes": changes.map { .array($0.map { .string($0) }) } ?? .string(nil),
            ]
            console.output.line(try JSON.object(fields).text())
            return .success
        }
        func section(_ heading: String, _ lines: [String]) {
            console.output.line(console.output.styled(heading, .heading))
            for line in lines.isEmpty ? ["nothing"] : lines { console.output.line("  " + line) }
        }
        console.output.line(
            "\(isVerifying ? "accepted" : "not verified"): update \(policy.serial), good until \(policy.expires?.timestamp ?? "no date")"
        )
        section(
            bundled == nil ? "Signed by these keys, which it lists itself" : "Signed by these keys of the policy",
            signers + (strangers > 0 ? ["\(strangers) of its signatures: by another key, repeated or damaged"] : []))
        section("Holds", contents.outline.lines)
        if let changes { section("Changes", changes) }
        return .success
    }
}

extension UpdateRejection {
    /// A stored file that can't be read is no verdict on the update.
    fileprivate var failure: CommandFailure {
        CommandFailure("rejected (\(code)): \(self)", status: code == .unreadable ? .usage : .refused)
    }
}
