import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// Signs each hop with a device key (RFC 9421), over its method, its URL and its body's digest (RFC 9530).
///
/// Put it last: after `RetryMiddleware`, so that each try is signed anew, and after whatever changes a request.
/// A signature goes out once, so a `RetryMiddleware` that comes later repeats nothing.
public struct RequestSigningMiddleware: PinnedMiddleware {
    /// The clock that dates signatures. Tests can replace it, and so can a device that knows its clock to be off.
    public var now: @Sendable () -> Date = { Date() }

    private let key: DeviceKey
    private let keyID: String
    private let origins: Set<Origin>?
    private let covered: [String]

    /// Makes the middleware.
    ///
    /// - Parameters:
    ///   - key: The key that signs.
    ///   - keyID: The name under which the server knows it. The default is `key.publicKey.keyID`.
    ///   - origins: The only origins to sign for, such as `https://api.example.com`: a key's ID tracks its device. Once a
    ///     redirect has left them, no later hop is signed, since a stranger must not choose what is.
    ///   - headers: Further headers to cover, in each request that has them. `Content-Type` and `Content-Encoding`
    ///     always are.
    /// - Throws: `RequestError` for an argument that can't be used.
    public init(key: DeviceKey, keyID: String? = nil, origins: [URL], covering headers: [String] = []) throws {
        try self.init(key: key, keyID: keyID, allowed: Self.origins(of: origins), covering: headers)
    }

    /// Signs for the origin that each request names, for a command whose user has typed every URL.
    package init(signingEveryRequestWith key: DeviceKey, keyID: String?, covering headers: [String]) throws {
        try self.init(key: key, keyID: keyID, allowed: nil, covering: headers)
    }

    private init(key: DeviceKey, keyID: String?, allowed: Set<Origin>?, covering headers: [String]) throws {
        self.key = key
        self.keyID = try keyID ?? key.publicKey.keyID
        _ = try SignatureDraft.quoted(self.keyID, as: "a key's ID")
        origins = allowed
        covered = try Self.names(adding: headers)
    }

    /// Passes the request on, signed if it is for one of the origins.
    public func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        let origin: Origin = try RequestTarget(request.url).origin
        let allowed: Set<Origin> = origins ?? [origin]
        guard allowed.contains(origin), allowed.isSuperset(of: request.redirectors) else {
            return try await next(request)
        }
        let prepared: PinnedRequest = try await Self.prepare(request)
        do {
            return try await next(signed(prepared))
        } catch let error as NetworkError
            where error.code == .connectionLost && request.isIdempotent && request.body?.isRepeatable != false
        {
            // In place of the engine's resending after a pooled connection has died, which would repeat the nonce.
            return try await next(signed(prepared))
        }
    }

    private static func prepare(_ request: PinnedRequest) async throws -> PinnedRequest {
        guard !request.headers.values(for: "Signature").contains(where: { $0.hasPrefix(SignatureDraft.label + "=") })
        else { throw RequestError("the request is signed already; remove its Signature header, or the second signer") }
        var request: PinnedRequest = request
        request.isIdempotent = false
        if request.headers["Content-Type"] == nil { request.headers["Content-Type"] = request.body?.contentType }
        if request.headers["Content-Digest"] == nil {
            let digest: Data = try await (request.body ?? .data(Data())).sha256()
            request.headers["Content-Digest"] = SignatureDraft.contentDigest(sha256: digest)
        }
        return request
    }

    private func signed(_ request: PinnedRequest) async throws -> PinnedRequest {
        let draft = try SignatureDraft(
            method: request.method, url: request.url, headers: request.headers, covering: covered, keyID: keyID,
            algorithm: SignatureDraft.algorithm, created: now(), nonce: SecretBytes.random(count: 16).data.hex)
        let der: Data = try await key.signature(for: draft.base)
        let raw: Data = try failing(as: .unavailable) { try P256Signature.raw(fromDER: der) }
        var request: PinnedRequest = request
        draft.add(signature: raw, to: &request.headers)
        return request
    }

    private static func origins(of urls: [URL]) throws -> Set<Origin> {
        let targets: [RequestTarget] = try urls.map { try RequestTarget($0) }
        guard !targets.isEmpty else {
            throw RequestError("with no origins nothing would be signed; name your server's")
        }
        guard targets.allSatisfy({ $0.resource == "/" }) else {
            throw RequestError("requests are signed for a whole origin; remove the path and query from its URL")
        }
        return Set(targets.map(\.origin))
    }

    private static func names(adding headers: [String]) throws(RequestError) -> [String] {
        guard headers.count <= 32, headers.allSatisfy(PinnedRequest.isToken) else {
            throw RequestError("give at most 32 headers to cover, each by its name alone, as in Idempotency-Key")
        }
        var names: [String] = ["content-digest", "content-type", "content-encoding"]
        for name in headers.map({ $0.lowercased() }) where !names.contains(name) {
            guard !["signature", "signature-input", "cookie", "host", "content-length"].contains(name) else {
                throw RequestError("\(name) is written after the signing, so it can't be covered; leave it out")
            }
            names.append(name)
        }
        return names
    }
}
