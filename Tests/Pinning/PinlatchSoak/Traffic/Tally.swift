import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting

/// What the calls and the honest servers saw, and whether that is allowed.
final class Tally: Sendable {
    private static let lossCodes: Set<NetworkError.Code> = [.cannotConnect, .connectionLost, .tls]

    private let counts: Locked<[String: Int]> = .init([:])
    /// By call number. It is made whole at the start, so it doesn't count as growth.
    private let hasArrived: Locked<[Bool]>

    init(calls: Int) {
        hasArrived = Locked([Bool](repeating: false, count: calls))
    }

    var lines: [String] { counts.current.sorted { $0.key < $1.key }.map { "  \($0): \($1)" } }

    func count(_ event: String, times: Int = 1) { counts.withLock { $0[event, default: 0] += times } }

    func total(of prefix: String) -> Int { counts.current.filter { $0.key.hasPrefix(prefix) }.values.reduce(0, +) }

    /// An honest server's handler.
    func answer(_ request: ReceivedRequest) -> TestResponse {
        let fields: [Int] = request.path.split(separator: "/").compactMap { Int($0) }
        guard fields.count == 2 else { fail("a server was asked for \(request.path)") }
        let number: Int = fields[0]
        if request.method == "POST" {
            guard request.text == "\(number)" else { fail("POST \(number) arrived with the body \(request.text)") }
            hasArrived.withLock {
                if $0[number] { fail("POST \(number) arrived twice") }
                $0[number] = true
            }
        }
        return TestResponse(body: Call.reply(to: number, size: fields[1]))
    }

    func note(_ call: Call, answeredOver version: String) throws(SoakFailure) {
        if case .rogue = call.slot.role { throw SoakFailure("a rogue server answered \(call)") }
        try require(!call.isPost || hasArrived.withLock { $0[call.number] }, "\(call) was answered, but never arrived")
        count("answered: HTTP/\(version) \(call.isPost ? "POST" : "GET") \(call.isStreamed ? "streamed" : "collected")")
    }

    func note(_ call: Call, failedWith error: any Error) throws(SoakFailure) {
        switch error {
        case is CancellationError where call.cancellation != nil:
            count("cancelled")
        case let refusal as Refusal where call.slot.role != .honest:
            count("refused: \(refusal.code)")
        case let refusal as Refusal where refusal.wasUnderWay && refusal.code == .pinMismatch:
            count("lost: its key was retired")
        case let loss as NetworkError where Self.lossCodes.contains(loss.code):
            count("lost: \(loss.code)")
        default:
            throw SoakFailure("\(call) ended with: \(error)")
        }
    }
}
