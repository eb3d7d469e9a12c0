import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch

/// `pinlatch import`.
enum Import {
    static let command: Command = .init(
        "import", summary: "Turn Android's network_security_config.xml into a policy", operands: .one("FILE"),
        options: [variant, raw, logList, .at],
        example: "pinlatch import res/xml/network_security_config.xml > Policy.plist",
        action: run)

    private static let raw: Option = .init(
        "--raw", value: "DIR", help: "The folder of the @raw certificates, if they are not in the app's source sets")
    private static let variant: Option = .init(
        "--variant", value: "NAME", help: "The build whose resources count, such as freeRelease")
    private static let logList: Option = .init(
        "--log-list", value: "FILE", help: "The log list for hosts that require Certificate Transparency")

    private static func run(_ arguments: Arguments, _ console: Console) throws -> ExitStatus {
        for operand in arguments.operands {
            let result = try AndroidImport(
                contentsOf: .file(operand), rawFolder: arguments.value(raw) { try .file($0) },
                variant: arguments.value(variant) { $0 }, logList: arguments.value(logList) { try .file($0) },
                at: arguments.time() ?? Date())
            for note in result.notes { console.note(note.description) }
            for warning in result.policy.warnings { console.note("warning: \(warning.keyPath): \(warning.message)") }
            console.output.write(result.plist)
        }
        return .success
    }
}
