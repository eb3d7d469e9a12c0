import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchSupport

extension ReceivedResponse {
    var head: String {
        (["HTTP/\(httpVersion) \(status)"] + headers.map { "\($0.name): \($0.value)" } + [""])
            .map { $0.printable + "\r\n" }.joined()
    }

    var fields: [String: JSON] {
        [
            "verdict": .string("accepted"), "code": .string(nil), "finalURL": .string(url.absoluteString),
            "status": .number(status), "httpVersion": .string(httpVersion),
            "headers": .array(headers.map { .object(["name": .string($0.name), "value": .string($0.value)]) }),
            "tls": tls?.json ?? .string(nil), "timings": timings.json,
        ]
    }
}

extension PinnedResponse {
    var bodyField: [String: JSON] {
        let text = String(validating: body, as: UTF8.self)
        return [text == nil ? "bodyBase64" : "body": .string(text ?? body.base64EncodedString())]
    }
}

extension TLSDetails {
    fileprivate var json: JSON {
        .object([
            "version": .string(version.description), "cipherSuite": .string(cipherSuite),
            "chain": .array(chain.certificates.map(\.json)),
        ])
    }
}

extension TransferTimings {
    fileprivate var json: JSON {
        let stages: [String: Duration?] = [
            "nameLookup": nameLookup, "connect": connect, "handshake": handshake, "responseHead": responseHead,
            "total": total,
        ]
        return .object(stages.mapValues { .decimal($0.map { ($0 / .microseconds(1)).rounded() / 1e6 }) })
    }
}
