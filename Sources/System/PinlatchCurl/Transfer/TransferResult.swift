import FoundationEssentials

/// A response, whole or begun.
package struct TransferResult: Sendable {
    package enum Body: Sendable {
        case whole(Data)
        case coming(ResponseStream)
    }

    /// Each is counted from the start of the transfer.
    package struct Times: Sendable {
        package var nameLookup: Duration = .zero
        package var connect: Duration = .zero
        package var handshake: Duration = .zero
        package var head: Duration = .zero
        package var total: Duration?
    }

    package let head: ResponseHead
    package var body: Body
    package let times: Times
    package let isNewConnection: Bool
}

/// The bytes of each body that have moved so far.
package struct ByteCounts: Sendable {
    package var sent: Int64 = 0
    package var expectedToSend: Int64?
    package var received: Int64 = 0
    package var expectedToReceive: Int64?

    package init() {}
}
