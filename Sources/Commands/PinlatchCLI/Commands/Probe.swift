import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch

/// `pinlatch probe`.
enum Probe {
    static let command: Command = .init(
        "probe", summary: "Show what a server offers, whether the policy takes it, and what exception would",
        operands: .one("URL|HOST:PORT"), options: [.policy, .roots, .at, .resolve, .proxy, .json],
        example: "pinlatch probe --policy Info.plist https://legacy.example.com/", action: run)

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let target = try URLArgument(server: arguments.operands.first ?? "")
        let origin: Origin = try RequestTarget(target.url).origin
        let probe = try ServerProbe(
            policy: arguments.policy(warningOn: console),
            configuration: arguments.clientConfiguration(reportingOn: console))
        let report: ProbeReport
        do { report = try await probe.examine(target.url) } catch let error as any StatusError {
            if arguments.has(.json) { console.output.line(try JSON.object(fields(of: error, at: origin)).text()) }
            throw error
        }

        let obstacle: (any StatusError)? = report.refusal ?? report.failure
        if arguments.has(.json) {
            let all: [String: JSON] = fields(of: obstacle, at: origin).merging(report.fields) { $1 }
            console.output.line(try JSON.object(all).text())
        } else {
            console.output.line(report.lines(for: origin, on: console.output).joined(separator: "\n"))
        }
        let status: ExitStatus = obstacle.map { console.report($0) } ?? .success
        if let further = report.furtherRefusal { console.note("with an exception, still \(further)") }
        for warning in report.warnings { console.note("warning: \(warning)") }
        return status
    }

    private static func fields(of obstacle: (any StatusError)?, at origin: Origin) -> [String: JSON] {
        if let refusal = obstacle as? Refusal { return refusal.fields }
        return [
            "verdict": .string(obstacle == nil ? "accepted" : "failed"), "host": .string(origin.host.description),
            "code": .string((obstacle as? NetworkError)?.code.rawValue),
            "reason": .string((obstacle as? NetworkError)?.reason),
        ]
    }
}
