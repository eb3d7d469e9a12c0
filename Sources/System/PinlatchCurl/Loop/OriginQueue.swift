/// The transfers for one origin in one pool. Those past the cap wait here, in order: libcurl's own waiting list is
/// searched again after each transfer, and counts against the connect time-out.
final class OriginQueue {
    /// The number of streams that RFC 9113 §6.5.2 advises servers to allow at least.
    private static let streamsPerConnection: Int = 100

    let origin: String
    var running: Int = 0
    /// Nil until a first transfer has a connection. The others wait for that, so that they may share it; libcurl 8's
    /// own wait lasts until the first response has ended.
    var isMultiplexed: Bool?
    private var waiting: [Transfer] = []
    private var waitingReversed: [Transfer] = []

    init(origin: String) {
        self.origin = origin
    }

    var isEmpty: Bool { running == 0 && waiting.isEmpty && waitingReversed.isEmpty }

    func append(_ transfer: Transfer) { waiting.append(transfer) }

    /// The next transfer, if there is room for one. Those that ended while they waited are dropped.
    func next(connections: Int) -> Transfer? {
        let room: Int = isMultiplexed.map { $0 ? max(connections, Self.streamsPerConnection) : connections } ?? 1
        guard running < room else { return nil }
        while true {
            if waitingReversed.isEmpty {
                swap(&waiting, &waitingReversed)
                waitingReversed.reverse()
            }
            guard let transfer = waitingReversed.popLast() else { return nil }
            if !transfer.hasEnded { return transfer }
        }
    }
}
