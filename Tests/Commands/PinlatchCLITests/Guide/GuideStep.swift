import Foundation
import PinlatchTesting

/// One thing that the operator's guide asks of its reader.
enum GuideStep {
    /// A `sh` block.
    case commands([String])
    /// An `xml` block: the whole policy.
    case policy(String)
    /// A `diff` block: changes to the policy.
    case edits([(old: String, new: String)])
    /// A `<!-- then: … -->` comment: what happens away from the shell.
    case event(String)

    static func all(in page: String) throws -> [GuideStep] {
        try page.matches(of: #/(?s)```(\w*)\n(.*?)```|<!-- then: (.*?) -->/#).map { match in
            if let event = match.3 { return .event(String(event)) }
            let body = String(match.2 ?? "")
            switch match.1 {
            case "sh": return .commands(body.split(separator: "\n").map(String.init))
            case "xml": return .policy(body)
            case "diff": return .edits(edits(in: body))
            default: throw TestKitError("nothing would run this block:\n\(body)")
            }
        }
    }

    /// Each run of removed lines, with the added lines that follow it.
    private static func edits(in diff: String) -> [(old: String, new: String)] {
        func unmarked(_ lines: Substring) -> String {
            lines.split(separator: "\n").map { $0.dropFirst() + "\n" }.joined()
        }
        return diff.matches(of: #/((?:-.*\n)+)((?:\+.*\n)*)/#).map { (unmarked($0.1), unmarked($0.2)) }
    }
}
