/// What is known of one origin's connections in one pool, and how many transfers may run on them. It does no I/O.
package struct OriginState {
    package enum Sharing: Equatable {
        /// A first transfer goes alone, so that the others may share its connection. libcurl 8's own wait would last
        /// until the first response has ended.
        case unknown
        case oneAtATime
        case multiplexed
    }

    /// The version that the server has insisted on.
    package enum Version: Equatable {
        case either
        case http1
        case http2
    }

    /// How a transfer ended, as far as that tells of the origin's other connections.
    package enum Ending: Equatable {
        case ordinary
        case neverConnected
        /// Its connection was dead, silent or no longer passes, and others as old are likely to be too.
        case badConnection(generation: Int)
        case wrongVersion(needed: Version)
    }

    /// The number of streams that RFC 9113 §6.5.2 advises servers to allow at least.
    package static let streamsPerConnection: Int = 100
    /// How long transfers wait behind a full HTTP/2 connection on which none ends, before another is opened.
    package static let patience: Duration = .milliseconds(500)

    private let connections: Int
    private let mayShare: Bool
    private var sharedConnections: Int = 1
    package private(set) var sharing: Sharing
    package private(set) var version: Version = .either
    package private(set) var running: Int = 0
    /// Transfers use only connections of their own generation. libcurl has no call that closes one.
    package private(set) var generation: Int

    package init(connections: Int, mayShare: Bool, generation: Int = 0) {
        self.connections = connections
        self.mayShare = mayShare
        self.generation = generation
        sharing = mayShare ? .unknown : .oneAtATime
    }

    package var hasRoom: Bool {
        switch sharing {
        case .unknown: running == 0
        case .oneAtATime: running < connections
        case .multiplexed: running < sharedConnections * Self.streamsPerConnection
        }
    }

    package mutating func start() { running += 1 }

    package mutating func connect(isHTTP2: Bool) { sharing = mayShare && isHTTP2 ? .multiplexed : .oneAtATime }

    /// Called when transfers wait, and none has ended for `patience`.
    package mutating func stall() {
        if sharing == .multiplexed, sharedConnections < connections { sharedConnections += 1 }
    }

    package mutating func end(_ ending: Ending, othersWait: Bool) {
        running -= 1
        if running <= Self.streamsPerConnection / 2, !othersWait { sharedConnections = 1 }
        switch ending {
        case .ordinary:
            break
        case .neverConnected where sharing != .multiplexed:
            // Those that wait try side by side, rather than run out their limits one by one.
            sharing = mayShare && running == 0 && !othersWait ? .unknown : .oneAtATime
        case .neverConnected:
            if othersWait { sharing = .oneAtATime }
        case .badConnection(let old):
            if old == generation { generation += 1 }
        case .wrongVersion(let needed):
            if version != needed { generation += 1 }
            version = needed
            if needed == .http1 { sharing = .oneAtATime }
        }
    }
}
