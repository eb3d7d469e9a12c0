import PinlatchCurl

/// Decides what becomes of one easy handle's transfers. It is called wherever the handle's owner calls libcurl.
package protocol Overseer: AnyObject {
    /// The owner has pointed the handle somewhere: at first, and again after each redirect. Nil if libcurl can't tell where.
    func beginHop(to address: HopAddress?)

    /// Asked before each attempt, and so before any look-up in DNS.
    func ruling() -> Ruling

    /// An attempt has failed. `wasSent` covers the hop's earlier attempts too.
    func sequel(to failure: TransferFailure, wasSent: Bool, mayRepeat: Bool) -> Sequel

    /// While this holds, the owner is not told that the transfer has ended.
    var isBusy: Bool { get }
}

/// Where a URL leads, as libcurl reads it.
package struct HopAddress: Equatable, Sendable {
    /// In lower case.
    package let scheme: String
    /// An IPv6 address has its brackets.
    package let host: String
    package let port: String
}

package enum Ruling {
    /// Ask again soon.
    case wait
    case go(Clearance)
    /// With the description that the owner gets.
    case stop(String)
}

/// Leave for one attempt.
package struct Clearance {
    /// The canonical form of the host, which goes into the URL.
    let host: String
    let route: TransferRoute
    /// The owner has the connections, but they are not shared between transfers that name different pools.
    let pool: ConnectionPool
    let gate: any TransferGate

    package init(host: String, route: TransferRoute, pool: ConnectionPool, gate: any TransferGate) {
        self.host = host
        self.route = route
        self.pool = pool
        self.gate = gate
    }
}

package enum Sequel {
    case again
    /// libcurl's code stands, with this description.
    case fail(String)
    /// The owner sees a transfer that was aborted, which gives it no reason to try again.
    case stop(String)
}
