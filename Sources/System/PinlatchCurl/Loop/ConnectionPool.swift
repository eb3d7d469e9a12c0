import PinlatchSupport

/// Names a set of connections that transfers may share. Connections never pass from one pool to another.
package final class ConnectionPool: Sendable {
    let connectionsPerHost: Int
    /// Pausing a stream bounds its memory only on a connection that no other transfer is reading.
    let sharesConnections: Bool
    private let retired: Locked<Bool> = Locked(false)

    package init(connectionsPerHost: Int, sharesConnections: Bool) {
        self.sharesConnections = sharesConnections
        self.connectionsPerHost = connectionsPerHost
    }

    /// An empty pool with the same settings.
    package var successor: ConnectionPool {
        ConnectionPool(connectionsPerHost: connectionsPerHost, sharesConnections: sharesConnections)
    }

    var isRetired: Bool { retired.current }

    func retire() { retired.withLock { $0 = true } }
}
