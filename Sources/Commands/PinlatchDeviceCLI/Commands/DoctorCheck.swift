import PinlatchCommandLine
import PinlatchSupport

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
        let margin: String = String(repeating: " ", count: 9)
        stream.line(
            "\(stream.styled(result.rawValue, style))\(margin.dropFirst(result.rawValue.count))\(title): \(detail.printable)"
        )
        if let advice { stream.line(margin + advice.printable) }
    }
}
