import FoundationEssentials

/// A step around each hop of a request: a redirect runs it again.
///
/// `next` is the only way to the network, and the policy judges whatever is passed to it. What a middleware adds to a
/// request is not carried to the next hop. The time limits, the size limit and whether to follow redirects are
/// fixed before the first hop, so a middleware can't change them.
public protocol PinnedMiddleware: Sendable {
    /// Sends a request on, through the later middleware and then the policy.
    typealias Next = @Sendable (PinnedRequest) async throws -> StreamedResponse

    /// Handles one hop, calling `next` any number of times.
    ///
    /// Under `send`, the body that `next` returns is whole and can be read freely. Under `stream` it can be read once.
    func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse
}

extension Origin {
    /// The origin that a middleware is bound to.
    package init(whole url: URL) throws(RequestError) {
        let target = try RequestTarget(url)
        guard target.resource == "/" else {
            throw RequestError("this is bound to a whole origin; remove the path and query from its URL")
        }
        self = target.origin
    }
}

extension PinnedRequest {
    /// Whether this hop goes to the origin, and no other origin has redirected it there.
    package func stays(within origin: Origin) -> Bool {
        (try? RequestTarget(url).origin) == origin && redirectors.allSatisfy { $0 == origin }
    }
}
