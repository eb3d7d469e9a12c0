import Pinlatch
import PinlatchCurl
import Testing

@Suite struct TransferStateTests {
    let pooled = TransferState.Connection(isNew: false, isHTTP2: true)

    @Test func aTransferConnectsOnceAndNeverAfterItHasSent() {
        var state = TransferState()
        #expect(!state.mayConnect)
        state.start()
        #expect(state.mayConnect)
        state.send(on: pooled)
        state.start()
        #expect(!state.mayConnect && state.phase == .sent(pooled))
        state.end()
        state.start()
        state.send(on: pooled)
        #expect(state.phase == .ended)
    }

    @Test func onlyAStreamWithNoReplyCanBeUnprocessed() {
        var state = TransferState()
        state.start()
        #expect(state.delivery(isDisowned: true, isReset: true) == .notSent)
        state.send(on: pooled)
        #expect(state.delivery(isDisowned: true, isReset: true) == .unprocessed(onNewConnection: false))
        #expect(state.delivery(isDisowned: false, isReset: false) == .unanswered(onNewConnection: false))
        #expect(state.delivery(isDisowned: false, isReset: true) == .answered)
        state.receive()
        #expect(state.delivery(isDisowned: true, isReset: false) == .answered)
    }

    @Test(arguments: [
        ("Using Stream ID: 19 (easy handle 0x1)", "opened(id: 19)"),
        ("[HTTP/2] [21] OPENED stream for https://a.test/", "opened(id: 21)"),
        ("received GOAWAY, error=0, last_stream=1999", "goAway(lastID: 1999)"),
        ("[HTTP/2] [3] [x-note: received GOAWAY, error=0, last_stream=0]", nil),
        ("h2h3 [x: REFUSED_STREAM, retrying]", nil),
    ])
    func onlyLibcurlsOwnWordsAreNews(line: String, news: String?) {
        #expect(Array(line.utf8).withUnsafeBytes(StreamNews.init).map { "\($0)" } == news)
    }
}

@Suite struct OriginStateTests {
    func fill(_ origin: inout OriginState) -> Int {
        while origin.hasRoom { origin.start() }
        return origin.running
    }

    @Test(arguments: [(true, 100), (false, 3)])
    func theFirstTransferGoesAloneUntilItsVersionIsKnown(isHTTP2: Bool, room: Int) {
        var origin = OriginState(connections: 3, mayShare: true)
        #expect(fill(&origin) == 1)
        origin.connect(isHTTP2: isHTTP2)
        #expect(fill(&origin) == room)
    }

    @Test func eachStallAddsAConnectionUpToTheCap() {
        var origin = OriginState(connections: 2, mayShare: true)
        origin.connect(isHTTP2: true)
        origin.stall()
        #expect(fill(&origin) == 200)
        origin.stall()
        #expect(fill(&origin) == 200)
    }

    @Test func aBadConnectionIsLeftOnceHoweverManyTransfersItHeld() {
        var origin = OriginState(connections: 3, mayShare: false)
        for _ in 0..<fill(&origin) { origin.end(.badConnection(generation: 0), othersWait: false) }
        #expect(origin.generation == 1 && origin.running == 0)
    }

    @Test func aDemandForHTTP1EndsTheSharing() {
        var origin = OriginState(connections: 3, mayShare: true)
        origin.start()
        origin.connect(isHTTP2: true)
        origin.end(.wrongVersion(needed: .http1), othersWait: false)
        #expect(origin.version == .http1 && origin.generation == 1 && fill(&origin) == 3)
    }
}

@Suite struct ResendingTests {
    /// How often a POST, a PUT and a PUT of a stream may go again.
    static let rule: [(Resending.Setback, [Int])] = [
        (.staleConnection, [1, 1, 1]), (.deadConnection, [100, 100, 100]),
        (.lostConnection(.unprocessed(onNewConnection: false)), [100, 100, 0]),
        (.lostConnection(.unprocessed(onNewConnection: true)), [4, 4, 0]),
        (.lostConnection(.unanswered(onNewConnection: false)), [0, 4, 0]),
        (.lostConnection(.unanswered(onNewConnection: true)), [0, 0, 0]), (.lostConnection(.answered), [0, 0, 0]),
        (.wrongVersion(.unprocessed(onNewConnection: true)), [4, 4, 0]),
        (.wrongVersion(.unanswered(onNewConnection: true)), [0, 4, 0]), (.wrongVersion(.answered), [0, 0, 0]),
    ]

    @Test(arguments: rule)
    func aRequestGoesAgainOnlyWhereThatDoesNoHarm(setback: Resending.Setback, counts: [Int]) {
        let found = [(false, true), (true, true), (true, false)].map { isIdempotent, repeats in
            var resending = Resending(isIdempotent: isIdempotent, hasRepeatableBody: repeats)
            return (0..<1000).count { _ in resending.allows(after: setback) }
        }
        #expect(found == counts)
    }
}
