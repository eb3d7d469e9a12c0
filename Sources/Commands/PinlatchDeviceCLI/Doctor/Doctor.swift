import PinlatchCommandLine
import PinlatchKeyring
import PinlatchKeys
import PinlatchSupport

/// `pinlatch-device doctor`.
enum Doctor {
    static let command: Command = .init(
        "doctor", summary: "Say what this machine has for keeping secrets, and what to do about what it lacks",
        options: Option.ofAnEndorsement + [strict, .json], example: "pinlatch-device doctor", action: run)

    private static let strict: Option = .init("--strict", help: "Exit with 1 if there is a warning")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let checks: [DoctorCheck] =
            try await DoctorCheck.checks(of: arguments.device(), service: arguments.attestService()) + [
                .kernelKeyring()
            ]
        if arguments.has(.json) {
            console.output.line(try JSON.object(["checks": .array(checks.map(\.json))]).text())
        } else {
            for check in checks { check.show(on: console.output) }
        }
        let isHealthy: Bool = checks.allSatisfy { $0.result == .ok || $0.result == .warning && !arguments.has(strict) }
        return isHealthy ? .success : .refused
    }
}

/// One thing that `doctor` looked at.
struct DoctorCheck {
    enum Result: String {
        case ok
        /// Keys work, with less protection or fewer uses than they could have.
        case warning
        case failed
        /// It could not be looked at, since an earlier check failed.
        case unknown
    }

    /// The name in JSON, which programs may rely on.
    let id: String
    let title: String
    let result: Result
    let detail: String
    /// What to do, if anything.
    var advice: String?

    var json: JSON {
        .object([
            "check": .string(id), "result": .string(result.rawValue), "detail": .string(detail),
            "advice": .string(advice),
        ])
    }

    func show(on stream: ConsoleStream) {
        let style: ConsoleStream.Style = result == .ok ? .good : result == .failed ? .bad : .warning
        let margin = String(repeating: " ", count: 9)
        stream.line(
            "\(stream.styled(result.rawValue, style))\(margin.dropFirst(result.rawValue.count))\(title): \(detail.printable)"
        )
        if let advice { stream.line(margin + advice.printable) }
    }
}

extension DoctorCheck {
    static func kernelKeyring() -> DoctorCheck {
        let id: String = "kernel-keyring"
        let title: String = "Kernel keyring"
        do { try KernelKeyring.probe() } catch {
            return DoctorCheck(
                id: id, title: title, result: .warning,
                detail: "refused (\(error)), so each process must unlock a keychain itself",
                advice: "Allow the system calls add_key and keyctl, and see the user's quota in /proc/key-users.")
        }
        return DoctorCheck(id: id, title: title, result: .ok, detail: "this user's processes can share an unlock")
    }
}
