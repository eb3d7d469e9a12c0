import Foundation
import PinlatchCurl

extension TransferPlan {
    init(
        _ request: PinnedRequest, to target: RequestTarget, through proxy: ProxyServer?,
        configuration: ClientConfiguration
    ) {
        let origin: String = target.origin.description
        self.init(url: origin + target.resource, origin: origin)
        method = request.method.rawValue
        isRepeatable = request.method.isIdempotent
        // White space around a value is no part of it (RFC 9110 §5.5), and libcurl drops a field that has nothing else.
        headers = request.headers.filter { !HeaderFields.areEqual($0.name, "Content-Length") }
            .map { ($0.name, $0.value.trimmingCharacters(in: Self.blanks)) }
        // These methods state a length even when it is zero (RFC 9110 §8.6).
        body = request.body ?? ([.post, .put, .patch].contains(request.method) ? Data() : nil)

        self.proxy = proxy?.text
        proxyBypass = configuration.proxy.bypass
        addresses = [target.origin, proxy?.origin].compactMap { origin in
            origin.flatMap { origin in configuration.addressOverrides.lazy.compactMap { $0.entry(for: origin) }.last }
        }
        allowsHTTP2 = configuration.allowsHTTP2
        bodyLimit = configuration.maximumBodySize
    }

    private static let blanks: CharacterSet = CharacterSet(charactersIn: " \t")
}
