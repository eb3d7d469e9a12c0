import FoundationEssentials

/// Works out the request that follows a redirect (RFC 9110 §15.4).
enum Redirect {
    static let limit: Int = 10

    /// The only fields of the caller's that go to another origin. Any other may be a secret.
    private static let safeFields: Set<String> = [
        "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "range", "user-agent",
    ]

    /// Fields that describe the body, and so stay or go with it.
    private static let contentFields: Set<String> = [
        "content-type", "content-length", "content-encoding", "content-language", "content-location", "content-digest",
        "digest", "last-modified",
    ]

    /// Nil if the response is no redirect.
    static func next(after request: PinnedRequest, response: StreamedResponse) throws -> PinnedRequest? {
        let status: Int = response.status
        guard (301...303).contains(status) || status == 307 || status == 308 else { return nil }
        let locations = Set<String>(response.headers.values(for: "Location"))
        guard let location = locations.first else { return nil }

        let origin: Origin = try RequestTarget(request.url).origin
        func failure(_ fault: String) -> NetworkError {
            NetworkError(.badRedirect, host: origin.host, "the \(status) redirect can't be followed: \(fault)")
        }
        guard locations.count == 1 else { throw failure("it names several locations") }
        guard let url = URL(string: location, relativeTo: response.url)?.absoluteURL else {
            throw failure("its Location is not a URL")
        }
        let nextOrigin: Origin
        do { nextOrigin = try RequestTarget(url).origin } catch { throw failure(error.description) }

        var next: PinnedRequest = request
        next.url = url
        next.redirectors.append(origin)
        let becomesGet: Bool = status == 303 ? request.method != .head : status <= 302 && request.method == .post
        if becomesGet {
            next.method = .get
            next.body = nil
        }
        let crosses: Bool = nextOrigin != origin
        guard next.body?.isRepeatable != false else { throw failure("a streamed body can't be sent again") }
        if crosses, let body = next.body, body.data?.isEmpty != true, !request.allowsBodyAcrossOrigins {
            throw failure("it would take the body to \(nextOrigin); set allowsBodyAcrossOrigins to allow that")
        }
        next.headers = HeaderFields(
            request.headers.filter { field in
                let name: String = field.name.lowercased()
                return contentFields.contains(name) ? next.body != nil : !crosses || safeFields.contains(name)
            })
        return next
    }
}
