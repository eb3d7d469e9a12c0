import CPinlatchCurl
import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

/// When a request may go a second time.
@Suite struct RepeatTests {
    /// A server that fails the first order and echoes the later ones, and a client.
    struct Shop {
        let style: CallStyle
        let server: TestServer
        let client: PinnedClient
        var order: PinnedRequest

        static var payload: Data { TestResponse.generatedBytes(in: 0..<100_000) }

        init(_ style: CallStyle, failingWith failure: TestResponse, isPooled: Bool = true) async throws {
            let stage = try Stage()
            let pending = Locked<TestResponse?>(failure)
            self.style = style
            server = try style.server(on: stage) { pending.withLock { $0.take() } ?? TestResponse(body: $0.body) }
            client = try stage.client(.pinning(stage.pin))
            order = try PinnedRequest(server.url(host: api, path: "/order"), method: .post, body: Self.payload)
            if isPooled { try await style.expectReaches(server, with: client) }
        }

        var orders: [Data] { server.requests.filter { $0.path == "/order" }.map(\.body) }

        func place() async throws -> Data { try await style.fetch(order, with: client) }
    }

    @Test(arguments: CallStyle.all, Interruption.ofTheConnection + Interruption.ofAProcessedStream)
    func aPostThatMayHaveBeenActedOnIsNotSentAgain(style: CallStyle, interruption: Interruption) async throws {
        for isPooled in [true, false] {
            let shop = try await Shop(style, failingWith: .interrupted(by: interruption), isPooled: isPooled)
            try await expectFailure(.connectionLost) { try await shop.place() }
            try await style.expectReaches(shop.server, with: shop.client)
            #expect(shop.orders == [Shop.payload])
        }
    }

    @Test(arguments: CallStyle.http2, Interruption.ofAnUnprocessedStream)
    func aDisownedPostIsSentAgain(style: CallStyle, interruption: Interruption) async throws {
        for isPooled in [true, false] {
            let shop = try await Shop(style, failingWith: .interrupted(by: interruption), isPooled: isPooled)
            // An older libcurl gives no sign of this one, so the server might have acted.
            if isPooled, interruption == .resetStream(.refusedStream),
                curl_version_info(CURLVERSION_FIRST).pointee.version_num < 0x08_1300
            {
                try await expectFailure(.connectionLost) { try await shop.place() }
                #expect(shop.orders == [Shop.payload])
                continue
            }
            #expect(try await shop.place() == Shop.payload)
            #expect(shop.orders == [Shop.payload, Shop.payload])
        }
    }

    @Test(arguments: CallStyle.http2)
    func aPostWhoseReplyHasBegunIsNotSentAgain(style: CallStyle) async throws {
        let shop = try await Shop(style, failingWith: .ok.cut(afterBodyBytes: 0, by: .resetStream(.refusedStream)))
        try await expectFailure(.connectionLost) { try await shop.place() }
        #expect(shop.orders == [Shop.payload])
    }

    @Test(arguments: CallStyle.all, Interruption.ofTheConnection)
    func anIdempotentRequestIsSentAgainWhenAPooledConnectionDies(style: CallStyle, interruption: Interruption)
        async throws
    {
        for method in [RequestMethod.put, .post] {
            var shop = try await Shop(style, failingWith: .interrupted(by: interruption))
            shop.order.method = method
            if method == .post { shop.order.isIdempotent = true }
            #expect(try await shop.place() == Shop.payload)
            #expect(shop.orders == [Shop.payload, Shop.payload])
        }
    }

    @Test(arguments: CallStyle.all, [Interruption.close, .resetStream(.refusedStream)])
    func aBodyOfOneUseIsNeverSentAgain(style: CallStyle, interruption: Interruption) async throws {
        var shop = try await Shop(style, failingWith: .interrupted(by: interruption))
        shop.order.method = .put
        shop.order.body = .stream(
            AsyncStream<Data> {
                $0.yield(Shop.payload)
                $0.finish()
            })
        try await expectFailure(.connectionLost) { try await shop.place() }
        #expect(shop.orders == [Shop.payload])
    }

    @Test(arguments: CallStyle.all)
    func aPostIsNotSentAgainAfterA417(style: CallStyle) async throws {
        var shop = try await Shop(style, failingWith: TestResponse(status: 417, text: "no"))
        shop.order.body = .data(Data(count: 2 << 20))
        #expect(try await shop.place() == Data("no".utf8))
        #expect(shop.orders.count == 1)
    }

    @Test(arguments: CallStyle.all)
    func aPostPassesOverAPooledConnectionThatIsAlreadyDead(style: CallStyle) async throws {
        let shop = try await Shop(style, failingWith: .ok)
        shop.server.closeConnections()
        try await shop.server.waitUntilIdle()
        #expect(try await shop.place() == Data("ok".utf8))
        #expect(shop.orders == [Shop.payload] && shop.server.connectionCount == 2)
    }
}
