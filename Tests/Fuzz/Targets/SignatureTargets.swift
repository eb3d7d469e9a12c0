import Foundation
import PinlatchAttest
import PinlatchOpenSSL
import PinlatchSupport

extension FuzzTarget {
    /// An input's lines are the values of `Signature-Input`, `Signature` and `Content-Digest`, the target, and more
    /// lines of `Signature-Input`.
    static let requestSignature: FuzzTarget = .init(
        name: "signature", length: 2048, words: ["signatures"], seeds: signedRequests
    ) { input in
        var lines: [String] = input.split(separator: 0x0A).map { String(decoding: $0, as: UTF8.self) }
        guard lines.count >= 4, let request = try accepted({ try signature(in: lines) }) else { return false }
        let key = try DevicePublicKey(x963Representation: basePoint)
        try require(accepted { try request.checkSignature(by: key) } == nil, "a made-up signature is refused")
        try require(request.created.timestamp.count == 20, "the time has a year of four digits")

        let base: [Substring] = String(decoding: request.base, as: UTF8.self).split(separator: "\n")
        for start in ["\"@method\": POST", "\"@target-uri\": https://example.com/v1", "\"content-digest\": "] {
            try require(base.count { $0.hasPrefix(start) } == 1, "the base has \(start) once")
        }
        let parameters: Substring = (base.last ?? "").dropFirst("\"@signature-params\": ".count)
        lines = ["a=\(parameters)", "a=::", lines[2], lines[3]]
        // A signature may cover the two headers that have just been replaced.
        guard !parameters.contains("\"signature") else { return true }
        try require(signature(in: lines).base == request.base, "parameters that are written read the same")
        return true
    }

    private static func signature(in lines: [String]) throws -> RequestSignature {
        guard let url = URL(string: "https://example.com/v1") else { throw BrokenInvariant(claim: "the URL is one") }
        var headers: [(name: String, value: String)] = [
            ("Signature-Input", lines[0]), ("Signature", lines[1]), ("Content-Digest", lines[2]),
            ("Content-Type", "text/plain"),
        ]
        headers += lines.dropFirst(4).map { ("Signature-Input", $0) }
        return try RequestSignature(
            method: "POST", targetURI: PublicURL(url).targetURI(for: lines[3]), headers: headers, body: Data())
    }

    private static func signedRequests() throws -> [Data] {
        let signature: String = "a=:\(Data(repeating: 1, count: 64).base64EncodedString()):, b=:AA:"
        let digests: String =
            try "sha-256=:\(Data().sha256().base64EncodedString()):, sha-512=:\(Data().sha512().base64EncodedString()):"
        return [
            #"a=("@method" "@target-uri" "content-digest");created=1;keyid="k";nonce="n";alg="ecdsa-p256-sha256""#,
            #"c=("x";sf), b=( "@query" "@method" "@target-uri" "content-digest" "content-type" );created=01;"#
                + #"expires=2;keyid="\"";nonce="n";a;b=?0;c=-1.50;d=t/1;e=:AQ:"#,
        ].map { Data([$0, signature, digests, "/a?b"].joined(separator: "\n").utf8) }
    }

    /// P-256's generator (SEC 2 §2.4.2), as a key that signed none of this.
    private static let basePoint: Data =
        .init(base64Encoded: "BGsX0fLhLEJH+Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWT+NC4v4af5uO5+tKfA+eFivOM1drMV7Oy7ZAaDe/UfU=")
        ?? Data()
}
