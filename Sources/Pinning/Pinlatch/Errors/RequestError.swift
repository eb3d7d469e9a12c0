import FoundationEssentials
import PinlatchSupport

extension PinnedRequest {
    /// Keeps a caller's text from being read as another header or another request.
    func checkSyntax(of headers: HeaderFields, bodyLength: Int64?) throws(RequestError) {
        guard Self.isToken(method.rawValue) else {
            throw RequestError("the method is not an HTTP token; write it in letters, as in GET")
        }
        guard !HeaderFields.areEqual(method.rawValue, "CONNECT") else {
            throw RequestError("CONNECT can't be sent as a request; set the client's proxy instead")
        }
        guard method != .head || body == nil else { throw RequestError("a HEAD request can't have a body") }
        for (index, (name, value)) in headers.enumerated() {
            // A broken name may be a whole line with its secret, so it is not repeated.
            guard Self.isToken(name) else {
                throw RequestError(
                    "the name of header \(index + 1) is not an HTTP token; use letters, digits and hyphens")
            }
            guard value.utf8.allSatisfy({ $0 == 0x09 || ($0 >= 0x20 && $0 != 0x7F) }) else {
                throw RequestError("the value of \(name) holds a control character, such as CR, LF or NUL; remove it")
            }
            guard !HeaderFields.areEqual(name, "Host") else {
                throw RequestError(
                    "a Host header would reach a host that the policy did not judge; put the host in the URL")
            }
            guard !Self.framingFields.contains(where: { HeaderFields.areEqual(name, $0) }) else {
                throw RequestError("the client frames each message itself; remove the \(name) header")
            }
        }
        guard headers.values(for: "Content-Length").allSatisfy({ $0 == bodyLength.map(String.init) }) else {
            throw RequestError("Content-Length is not the body's length; remove it, and the client will write it")
        }
    }

    private static let framingFields: [String] = ["Transfer-Encoding", "Upgrade", "Expect"]

    /// RFC 9110 §5.6.2.
    package static func isToken(_ text: String) -> Bool {
        !text.isEmpty && text.utf8.allSatisfy { $0 > 0x20 && $0 < 0x7F && !#""(),/:;<=>?@[\]{}"#.utf8.contains($0) }
    }
}

/// A mistake in the app's own request, settings or use of a body. Trying again won't help.
///
/// Most are found before the hop connects. An upload that fails to be as long as it said is found while it is sent, and
/// the server then never gets a whole body.
public struct RequestError: PinlatchError, Hashable {
    /// What is wrong, and how to mend it. It never repeats a header's value or a URL's path, query or password.
    public let description: String

    /// Makes up an error, as a middleware or a test may.
    public init(_ description: String) {
        self.description = description
    }
}
