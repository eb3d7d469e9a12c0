import FoundationEssentials

/// The property list in an update whose signature is good.
package struct UpdatePayload {
    private let root: PlistValue

    package init(parsing plist: Data) throws(PolicyError) {
        root = try PlistValue(policy: plist, file: "update")
    }

    /// Read by itself, so that an update which doesn't load can still be named.
    package var serial: Int? {
        let own: PlistValue? = root.entries?.last { $0.key == "Pinlatch" }?.value
        guard case .integer(let serial) = own?.entries?.last(where: { $0.key == "Serial" })?.value.content else {
            return nil
        }
        return serial
    }

    /// The policy, with the signing keys and the client identities of `bundled`, whatever it says of them itself.
    package func policy(replacing bundled: TransportPolicy, access: FileAccess, at now: Date)
        throws(PolicyError) -> TransportPolicy
    {
        let builder = PolicyBuilder(file: "update \(serial ?? 0)", now: now)
        let purpose: PolicyReader.Purpose = .applying(signers: bundled.updates)
        PolicyReader(builder: builder, access: access, purpose: purpose).readRoot(Field(root: root))
        return try builder.finish().withClientIdentities(of: bundled)
    }
}
