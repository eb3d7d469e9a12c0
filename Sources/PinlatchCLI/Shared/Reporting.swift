import Pinlatch
import PinlatchCommandLine

extension Refusal: StatusError {
    package var exitStatus: ExitStatus { .refused }

    /// The path that was validated, or else what the server sent.
    var shownChain: [X509Certificate] { validatedChain?.certificates ?? presentedChain }

    var fields: [String: JSON] {
        [
            "verdict": .string("refused"), "code": .string(code.rawValue), "reason": .string(reason),
            "host": .string(host.description), "rule": .string(rule?.keyPath), "chain": .array(shownChain.map(\.json)),
        ]
    }
}

extension NetworkError: StatusError {
    package var exitStatus: ExitStatus { .network }
}

extension X509Certificate {
    var summary: String { "\(keyHash)  \(subject)" }

    var json: JSON { .object(["subject": .string(subject), "pin": .string(keyHash.description)]) }
}

extension Console {
    /// Prints the events that the result would not show.
    func note(_ event: TrustEvent) {
        guard event.kind != .accepted, event.kind != .refused else { return }
        note((event.kind == .updateTaken ? "" : "warning: ") + event.description)
    }
}
