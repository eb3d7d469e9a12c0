import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch

/// `pinlatch bundle`.
enum BundleCommand {
    static let command: Command = .init(
        "bundle", summary: "Print a policy as one property list, with its files inside and its hosts in ASCII",
        operands: .one("POLICY"), options: [identities, .at], example: "pinlatch bundle Policy.plist > Bundled.plist",
        action: run)

    private static let identities: Option = .init(
        "--identities", value: "include|omit", help: "What to do with ClientIdentities, which hold private keys")

    private static func run(_ arguments: Arguments, _ console: Console) throws -> ExitStatus {
        let choice: UpdateDraft.Identities? = try arguments.value(identities) { text in
            guard let choice = UpdateDraft.Identities(rawValue: text) else {
                throw CommandFailure("write include or omit")
            }
            return choice
        }
        let url: URL = try .file(arguments.operands.first ?? "")
        let draft = try UpdateDraft(
            plist: Data(policyAt: url), file: url.lastPathComponent, access: .beside(url),
            at: arguments.time() ?? Date(), for: .bundle(choice))
        for warning in draft.policy.warnings { console.note(warning.description) }
        console.output.write(draft.payload)
        return .success
    }
}
