import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch verify`.
enum Verify {
    static let command: Command = .init(
        "verify", summary: "Judge a certificate chain under one policy or several, with no network",
        options: [host, chain, staple, scts, .policy.repeating(), .roots, .at, .json],
        example: "pinlatch verify --host api.example.com --chain next.pem --policy v1.plist --policy v2.plist",
        action: run)

    private static let host: Option = .init("--host", value: "HOST", help: "The name or address to judge it for")
        .required()
    private static let chain: Option = .init("--chain", value: "FILE", help: "PEM or DER, the server's own first")
        .required()
    private static let staple: Option = .init(
        "--staple", value: "FILE", help: "The OCSP response to be stapled, in DER")
    private static let scts: Option = .init(
        "--scts", value: "FILE", help: "The SCT list for the TLS extension, as bytes")

    private static func run(_ arguments: Arguments, _ console: Console) throws -> ExitStatus {
        let host: HostName = try arguments.required(host) { try HostName($0) }
        let chain: [X509Certificate] = try arguments.required(chain) { try X509Certificate.all(contentsOf: .file($0)) }
        let evidence = HandshakeEvidence(
            sctList: try arguments.value(scts, contents), ocspResponse: try arguments.value(staple, contents))
        let roots: TrustRoots = try arguments.roots()
        let now: Date = try arguments.time() ?? Date()

        var status: ExitStatus = .success
        var results: [JSON] = []
        for (path, policy) in try policies(in: arguments, at: now, warningOn: console) {
            let evaluator = TrustEvaluator(policy: policy, roots: roots, onEvent: { console.note($0) })
            // What would happen at later times is no event.
            let silent = TrustEvaluator(policy: policy, roots: roots)
            noteUnused(evidence, under: policy.rules(for: host), on: console)
            let subject: String = "\(host) under \(path?.printable ?? "the default rules")"
            var fields: [String: JSON]
            var lines: [String]
            do throws(Refusal) {
                let verdict: Verdict = try evaluator.evaluate(chain, for: host, evidence: evidence, at: now)
                fields = verdict.fields
                lines = ["\(console.output.styled("accepted", .good)): \(subject)"]
                lines += verdict.chain.certificates.map { "  " + $0.summary.printable }
                let isPinned: Bool = Explanation(host: host, policy: policy, rootsFile: nil, now: now).isPinned
                fields["pinned"] = .boolean(isPinned)
                if !isPinned {
                    lines.append("  not pinned: no rule has pins or anchors for \(host), so any trusted CA will do")
                }
                lines += verdict.reportOnlyFailures.map { "  would be refused (\($0.code)) without ReportOnly" }
                let end: (time: Date, code: Refusal.Code)? = firstRefusal(after: verdict) {
                    (time: Date) throws(Refusal) -> Verdict in
                    try silent.evaluate(chain, for: host, evidence: evidence, at: time)
                }
                fields["acceptedUntil"] = .string(end?.time.timestamp)
                fields["laterCode"] = .string(end?.code.rawValue)
                if let end { lines.append("  good until \(end.time.timestamp) (\(end.code))") }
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

    /// An empty file would pass for a server that sends nothing, and text is what no server sends.
    private static func contents(ofFile path: String) throws -> Data {
        let contents = try Data(readingFile: .file(path))
        guard !contents.isEmpty else { throw CommandFailure("\(path.printable) is empty; fetch it again") }
        guard !contents.allSatisfy({ (0x20...0x7e).contains($0) || [0x09, 0x0a, 0x0d].contains($0) }) else {
            throw CommandFailure(
                "\(path.printable) is text; give the bytes that the server would send, not PEM or base64")
        }
        return contents
    }

    /// Otherwise "accepted" would seem to vouch for a file that nothing looked at.
    private static func noteUnused(_ evidence: HandshakeEvidence, under rules: HostRules, on console: Console) {
        if evidence.ocspResponse != nil, rules.stapling == .ignore {
            console.note(
                "warning: --staple is not checked, except for a revocation, as the policy sets no Stapling for "
                    + "\(rules.host)")
        }
        if evidence.sctList != nil, rules.transparency == nil {
            console.note("warning: --scts is not checked, as the policy requires no transparency of \(rules.host)")
        }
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
