import PinlatchSupport

/// Names a set of connections that transfers may share. Connections never pass from one pool to another.
package final class ConnectionPool: Sendable {
    let connectionsPerHost: Int
    private let retired: Locked<Bool> = Locked(false)

    package init(connectionsPerHost: Int) {
        self.connectionsPerHost = connectionsPerHost
    }

    var isRetired: Bool { retired.current }

    func retire() { retired.withLock { $0 = true } }
}
