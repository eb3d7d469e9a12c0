import FoundationEssentials
import PinlatchDeviceOpenSSL

/// A Linux device's assertion. A TPM key has no counter, so a time and a nonce tell a replay.
///
/// The encoding is `PLA`, the version, seconds since 1970 in five bytes, the nonce, and the signature in DER. Version 2
/// is signed for one server. Version 1 is for any, and comes from enrolled devices that still run release 0.1.
package struct DeviceAssertion: Sendable {
    package let signature: Data
    /// All that comes before the signature.
    private let head: Data

    package init?(encoding: Data) {
        guard [1, 2].contains(where: { encoding.starts(with: Self.tag + [$0]) }),
            (8...72).contains(encoding.count - Self.headSize)
        else { return nil }
        head = Data(encoding.prefix(Self.headSize))
        signature = Data(encoding.dropFirst(Self.headSize))
    }

    package var created: Date { Date(timeIntervalSince1970: head[4..<9].reduce(0) { $0 * 256 + Double($1) }) }
    package var nonce: Data { Data(head.suffix(Self.nonceSize)) }
    package var namesServer: Bool { head[3] > 1 }

    /// What is signed. No signature base of RFC 9421 begins like it.
    package func message(for clientData: Data, server: RequestTarget?) throws(KeyError) -> Data {
        try Self.message(head: head, clientData: clientData, server: namesServer ? server : nil)
    }

    package static func encoding(by key: DeviceKey, for clientData: Data, server: RequestTarget, at time: Date = Date())
        async throws -> Data
    {
        let seconds = UInt64(exactly: time.timeIntervalSince1970.rounded(.down)) ?? 0
        let created: [UInt8] = [32, 24, 16, 8, 0].map { (shift: UInt64) in UInt8(truncatingIfNeeded: seconds >> shift) }
        let head = try Data(tag + [2] + created) + SecretBytes.random(count: nonceSize).data
        return try await head + key.signature(for: message(head: head, clientData: clientData, server: server))
    }

    private static func message(head: Data, clientData: Data, server: RequestTarget?) throws(KeyError) -> Data {
        try failing(as: .unavailable) { try head + clientData.sha256() + (server?.originBytes ?? Data()) }
    }

    private static let tag: [UInt8] = Array("PLA".utf8)
    private static let nonceSize: Int = 16
    private static let headSize: Int = 4 + 5 + nonceSize
}
