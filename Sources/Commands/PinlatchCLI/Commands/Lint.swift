import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch lint`.
enum Lint {
    static let command: Command = .init(
        "lint", summary: "List the mistakes and risks in a policy", operands: .one("FILE"),
        options: [strict, suffixes, .at, .json], example: "pinlatch lint --strict Info.plist", action: run)

    private static let strict: Option = .init("--strict", help: "Exit with 1 if there is a warning")
    private static let suffixes: Option = .init(
        "--public-suffixes", value: "FILE", help: "Use this public suffix list in place of the system's")

    private static func run(_ arguments: Arguments, _ console: Console) throws -> ExitStatus {
        let path: String = arguments.operands.first ?? ""
        let lint = PolicyLint(
            contentsOf: try .file(path),
            publicSuffixes: try arguments.value(suffixes) { try PublicSuffixList(contentsOf: .file($0)) } ?? .system,
            at: try arguments.time() ?? Date())
        if arguments.has(.json) {
            let findings: JSON = .array(lint.findings.map(\.json))
            console.output.line(try JSON.object(["file": .string(path), "findings": findings]).text())
        } else {
            for finding in lint.findings { console.output.line(finding.description(in: path)) }
            console.output.line("\(path.printable): \(summary(of: lint.findings))")
        }
        if !lint.uncheckedDomains.isEmpty {
            console.note(
                "public suffixes were not checked, as this system has no list; "
                    + "install its publicsuffix package, or give \(suffixes) FILE")
        }
        if lint.hasErrors { return console.report(CommandFailure("\(path.printable) does not load")) }
        return arguments.has(strict) && !lint.findings.isEmpty ? .refused : .success
    }

    private static func summary(of findings: [PolicyFinding]) -> String {
        let counts: [String] = [PolicyFinding.Severity.error, .warning].compactMap { severity in
            let count: Int = findings.count { $0.severity == severity }
            return count == 0 ? nil : "\(count) \(severity.rawValue)\(count == 1 ? "" : "s")"
        }
        return counts.isEmpty ? "no findings" : counts.joined(separator: ", ")
    }
}

extension PolicyFinding {
    /// With the path as it was typed, which an editor can open and which tells one `Info.plist` from another.
    func description(in path: String) -> String {
        [path + (line.map { ":\($0)" } ?? ""), severity.rawValue, keyPath, message].filter { !$0.isEmpty }
            .joined(separator: ": ").printable
    }

    fileprivate var json: JSON {
        .object([
            "severity": .string(severity.rawValue), "keyPath": .string(keyPath), "message": .string(message),
            "line": line.map(JSON.number) ?? .string(nil),
        ])
    }
}
