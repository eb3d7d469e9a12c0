import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchSupport

/// `pinlatch verify`.
enum Verify {
    static let command: Command = Command(
        "verify", summary: "Judge a certificate chain under one policy or several, with no network",
        options: [host, chain, .policy.repeating(), .roots, .at, .json],
        example: "pinlatch verify --host api.example.com --chain next.pem --policy v1.plist --policy v2.plist",
        action: run)

    private static let host: Option = Option("--host", value: "HOST", help: "The name or address to judge it for")
        .required()
    private static let chain: Option = Option("--chain", value: "FILE", help: "PEM or DER, the server's own first")
        .required()

    private static func run(_ arguments: Arguments, _ console: Console) throws -> ExitStatus {
        let host: HostName = try arguments.required(host) { try HostName($0) }
        let chain: [X509Certificate] = try arguments.required(chain) { try X509Certificate.all(contentsOf: .file($0)) }
        let roots: TrustRoots = try arguments.roots()
        let now: Date = try arguments.time() ?? Date()

        var status: ExitStatus = .success
        var results: [JSON] = []
        for (path, policy) in try arguments.policies(warningOn: console) {
            let evaluator: TrustEvaluator = TrustEvaluator(policy: policy, roots: roots, onEvent: { console.note($0) })
            let subject: String = "\(host) under \(path?.printable ?? "the default rules")"
            var fields: [String: JSON]
            var lines: [String]
            do throws(Refusal) {
                let verdict: Verdict = try evaluator.evaluate(chain, for: host, at: now)
                fields = verdict.fields
                lines = ["\(console.output.styled("accepted", .good)): \(subject)"]
                lines += verdict.chain.certificates.map { "  " + $0.summary.printable }
            } catch {
                status = console.report(error)
                fields = error.fields
                lines = ["\(console.output.styled("refused", .bad)) (\(error.code)): \(subject)"]
            }
            fields["policy"] = .string(path)
            results.append(.object(fields))
            if !arguments.has(.json) { console.output.line(lines.joined(separator: "\n")) }
        }
        if arguments.has(.json) { console.output.line(try JSON.oneOrMany(results).text()) }
        return status
    }
}

extension Verdict {
    fileprivate var fields: [String: JSON] {
        [
            "verdict": .string("accepted"), "code": .string(nil), "host": .string(chain.host.description),
            "chain": .array(chain.certificates.map(\.json)),
            "reportOnlyFailures": .array(reportOnlyFailures.map { .string($0.code.rawValue) }),
        ]
    }
}
