import Pinlatch
import PinlatchCommandLine

extension Refusal: StatusError {
    package var exitStatus: ExitStatus { .refused }

    /// The path that was validated, or else what the server sent.
    package var shownChain: [X509Certificate] { validatedChain?.certificates ?? presentedChain }

    package var fields: [String: JSON] {
        [
            "verdict": .string("refused"), "code": .string(code.rawValue), "reason": .string(reason),
            "host": .string(host.description), "rule": .string(rule?.keyPath), "chain": .array(shownChain.map(\.json)),
        ]
    }
}

/// An error whose code appears in a request's JSON.
package protocol CodedError: StatusError {
    var codeName: String { get }
}

extension NetworkError: CodedError {
    package var codeName: String { code.rawValue }
    package var exitStatus: ExitStatus { .network }
}

extension DownloadError: StatusError {
    package var exitStatus: ExitStatus { .usage }
}

extension UnexpectedResponse: CodedError {
    package var codeName: String { code == .status ? "http-status" : code.rawValue }
    package var exitStatus: ExitStatus { .network }
}

extension X509Certificate {
    package var summary: String { "\(keyHash)  \(subject)" }

    package var json: JSON { .object(["subject": .string(subject), "pin": .string(keyHash.description)]) }
}

extension Console {
    /// Prints the events that the result would not show.
    package func note(_ event: TrustEvent) {
        guard event.kind != .accepted, event.kind != .refused else { return }
        note((event.kind == .updateTaken ? "" : "warning: ") + event.description)
    }
}
