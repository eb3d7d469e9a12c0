import Foundation
import Pinlatch
import PinlatchTesting

/// One request of the traffic trial. All its choices follow from the seed and its number.
struct Call: Sendable {
    let number: Int
    let slot: Slot
    let isPost: Bool
    let isStreamed: Bool
    let streamsUpload: Bool
    let replySize: Int
    /// How long after its start its task is cancelled, if it is.
    let cancellation: Duration?
    /// Whether a streamed body is dropped after its first piece.
    let abandonsBody: Bool

    init(number: Int, seed: Int) {
        var dice = SeededDice(seed: seed, stream: number)
        self.number = number
        let slots: [Slot] =
            dice.chance(percent: 1) ? Slot.rogue : dice.chance(percent: 1) ? Slot.contested : Slot.honest
        slot = slots[dice.number(in: slots.indices)]
        isPost = dice.chance(percent: 35)
        isStreamed = dice.chance(percent: 20)
        streamsUpload = dice.chance(percent: 15)
        // A few are large enough to fill a stream's buffer and pause it.
        replySize = dice.number(in: 0..<1000) == 0 ? 700_000 : dice.number(in: 16..<2048)
        cancellation = dice.chance(percent: 1) ? .microseconds(1 << dice.number(in: 0..<17)) : nil
        abandonsBody = isStreamed && dice.chance(percent: 2)
    }

    /// What an honest server answers, so that a reply to another call can't pass for this one's.
    static func reply(to number: Int, size: Int) -> Data {
        var reply = Data(count: size)
        let mark = Data("\(number)".utf8)
        reply.replaceSubrange(0..<mark.count, with: mark)
        reply.replaceSubrange(size - mark.count..<size, with: mark)
        return reply
    }

    /// Returns the HTTP version of the answer.
    func perform(with client: PinnedClient) async throws -> String {
        guard let cancellation else { return try await exchange(with: client) }
        let task = Task<String, any Error> { try await exchange(with: client) }
        try? await Task.sleep(for: cancellation)
        task.cancel()
        return try await task.value
    }

    private func exchange(with client: PinnedClient) async throws -> String {
        let expected: Data = Self.reply(to: number, size: replySize)
        guard isStreamed else {
            let response: PinnedResponse = try await client.send(request())
            try require(response.status == 200 && response.body == expected, "a wrong reply: \(response.status)")
            return response.httpVersion
        }
        let response: StreamedResponse = try await client.stream(request())
        var body = Data()
        for try await piece in response.body {
            body += piece
            if abandonsBody { break }
        }
        let isRight: Bool = abandonsBody ? expected.starts(with: body) : body == expected
        try require(response.status == 200 && isRight, "a wrong stream: \(response.status), \(body.count) bytes")
        return response.httpVersion
    }

    private func request() throws -> PinnedRequest {
        guard let url = URL(string: "https://\(Site.host):\(slot.port)/\(number)/\(replySize)") else {
            throw SoakFailure("no URL for port \(slot.port)")
        }
        guard isPost else { return PinnedRequest(url) }
        let body = Data("\(number)".utf8)
        guard streamsUpload else { return PinnedRequest(url, method: .post, body: body) }
        let pieces = AsyncStream<Data> {
            $0.yield(body.prefix(1))
            $0.yield(body.dropFirst())
            $0.finish()
        }
        return PinnedRequest(url, method: .post, body: .stream(pieces))
    }
}
