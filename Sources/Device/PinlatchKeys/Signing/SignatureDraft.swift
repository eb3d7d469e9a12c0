import FoundationEssentials
import PinlatchDeviceOpenSSL

/// A request's signature (RFC 9421), complete but for the signing.
package struct SignatureDraft: Sendable {
    package static let label: String = "pinlatch"
    /// RFC 9421 §3.3.4.
    package static let algorithm: String = "ecdsa-p256-sha256"
    /// The most bytes in a key's ID or a nonce.
    package static let parameterLimit: Int = 256

    /// What is signed (RFC 9421 §2.5).
    package let base: Data
    private let parameters: String

    /// Covers the method, the URL as it is sent, and each of `names`, in lower case, that `headers` has.
    package init(
        method: RequestMethod, url: URL, headers: HeaderFields, covering names: [String], keyID: String,
        algorithm: String?, created: Date, nonce: String
    ) throws(RequestError) {
        var components: [(name: String, value: String)] = [
            ("@method", method.rawValue), ("@target-uri", try RequestTarget(url).text),
        ]
        for name in names {
            let values: [String] = headers.values(for: name).map { $0.withoutBlanks }
            if !values.isEmpty { components.append((name, values.joined(separator: ", "))) }
        }
        for (name, value) in components where !value.utf8.allSatisfy({ $0 == 0x09 || (0x20...0x7E).contains($0) }) {
            throw RequestError(
                "\(name) holds a control character or Unicode, which can't be signed; encode it in ASCII")
        }
        guard let seconds = UInt64(exactly: created.timeIntervalSince1970.rounded(.down)) else {
            throw RequestError("the time of signing is not a date after 1970; set the clock")
        }
        let list: String = components.map { "\"\($0.name)\"" }.joined(separator: " ")
        var parameters: String = "(\(list));created=\(seconds);keyid=\(try Self.quoted(keyID, as: "a key's ID"))"
        parameters += ";nonce=\(try Self.quoted(nonce, as: "a nonce"))"
        if let algorithm { parameters += ";alg=\(try Self.quoted(algorithm, as: "an algorithm"))" }
        components.append(("@signature-params", parameters))
        base = Data(components.map { "\"\($0.name)\": \($0.value)" }.joined(separator: "\n").utf8)
        self.parameters = parameters
    }

    /// Adds `Signature-Input` and `Signature`, after any that others have made.
    package func add(signature: Data, to headers: inout HeaderFields) {
        headers.add("Signature-Input", "\(Self.label)=\(parameters)")
        headers.add("Signature", "\(Self.label)=:\(signature.base64EncodedString()):")
    }

    /// The three headers of a signed request. `sign` gets the base, and what it returns is sent as it is.
    package static func headers(
        method: RequestMethod, url: URL, body: Data, keyID: String, algorithm: String?, created: Date, nonce: String,
        sign: (_ base: Data) async throws -> Data
    ) async throws -> HeaderFields {
        var headers: HeaderFields = ["Content-Digest": contentDigest(sha256: try body.sha256())]
        let draft = try SignatureDraft(
            method: method, url: url, headers: headers, covering: ["content-digest"], keyID: keyID,
            algorithm: algorithm, created: created, nonce: nonce)
        draft.add(signature: try await sign(draft.base), to: &headers)
        return headers
    }

    /// RFC 9530 §2.
    package static func contentDigest(sha256 digest: Data) -> String { "sha-256=:\(digest.base64EncodedString()):" }

    /// RFC 8941 §4.1.6.
    package static func quoted(_ text: String, as what: String) throws(RequestError) -> String {
        guard (1...parameterLimit).contains(text.utf8.count), text.utf8.allSatisfy({ $0 >= 0x20 && $0 < 0x7F }) else {
            throw RequestError("\(what) must be 1 to \(parameterLimit) printable ASCII characters; write it in base64")
        }
        return "\"" + text.map { $0 == "\"" || $0 == "\\" ? "\\\($0)" : "\($0)" }.joined() + "\""
    }
}
