import PinlatchCommandLine
import PinlatchKeys

/// `pinlatch-device doctor`.
enum Doctor {
    static let command: Command = Command(
        "doctor", summary: "Say what this machine has for keeping secrets, and what to do about what it lacks",
        options: [.tpm, strict, .json], example: "pinlatch-device doctor", action: run)

    private static let strict: Option = Option("--strict", help: "Exit with 1 if there is a warning")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let checks: [DoctorCheck] = try await DoctorCheck.checks(of: arguments.device()) + [.kernelKeyring()]
        if arguments.has(.json) {
            console.output.line(try JSON.object(["checks": .array(checks.map(\.json))]).text())
        } else {
            for check in checks { check.show(on: console.output) }
        }
        let isHealthy: Bool = checks.allSatisfy { $0.result == .ok || $0.result == .warning && !arguments.has(strict) }
        return isHealthy ? .success : .refused
    }
}
