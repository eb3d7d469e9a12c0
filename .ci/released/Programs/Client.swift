// The programs of docs/client.md.

import Foundation
import Pinlatch

struct User: Codable {
    let avatar: URL
}

func program1(
    url: URL, client: PinnedClient, user: User, photoURL: URL, show: (Data) -> Void, alert: (String) -> Void,
    log: (String) -> Void, policy: TransportPolicy, proxyURL: URL, apiURL: URL,
    currentToken: @escaping @Sendable () async throws -> String
) async throws {
    let search = try url.appendingQuery(["q": "c++ & swift", "tag": "new", "tag": "sale"])
    let found = try await client.get(search, headers: ["Accept-Language": "en"])
    print(found.status, found.body.count)

    var request = PinnedRequest(url, method: .put, body: try .json(user))
    request.timeouts = TimeLimits(total: .seconds(5))
    let saved = try await client.send(request)

    var form = MultipartForm()
    form.add("caption", "At the lake")
    form.add("photo", file: photoURL, contentType: "image/jpeg")
    let posted = try await client.post(url, body: .multipart(form))

    do {
        let user = try await client.get(url, expecting: .json(User.self, maximumSize: 64 << 10)).body
        let avatar = try await client.get(user.avatar, expecting: .image([.png], maximumSize: 1 << 20)).body
        show(avatar.data)
    } catch let error as UnexpectedResponse {
        alert(error.reason)  // "the status is 503; expected 200 to 299"
        log(error.serverText)  // What the server wrote.
    }

    var configuration = ClientConfiguration()
    configuration.timeouts = TimeLimits(connect: .seconds(5), idle: .seconds(20), total: .seconds(60))
    configuration.proxy = .server(proxyURL, bypassing: ["internal.example.com", "10.0.0.0/8"])
    configuration.keepsCookies = true
    configuration.maximumConnectionsPerHost = 8
    let client = try PinnedClient(policy: policy, configuration: configuration)

    configuration.middleware = [
        RetryMiddleware(maximumAttempts: 4),
        try BearerTokenMiddleware(origin: apiURL) { try await currentToken() },
        LoggingMiddleware { print($0) },
    ]

    struct RequestID: PinnedMiddleware {
        func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
            var request = request
            request.headers["X-Request-ID"] = UUID().uuidString
            return try await next(request)
        }
    }
}
