/// An item that is to be added.
public struct KeychainAddition: Sendable {
    let value: KeychainValue
    let name: String
    let attributes: [String: String]
    let protection: KeychainProtection?
    let accessControl: KeychainAccessControl

    /// Describes the item.
    ///
    /// - Parameters:
    ///   - value: What to keep, of at most 1 MiB.
    ///   - name: Unique in the access group. It has 1 to 1,024 bytes, and is matched byte for byte.
    ///   - attributes: Up to 64 pairs to find it by, such as a service and an account.
    ///   - protection: By default `whenUnlocked`, or `always` in a group that has no passphrase.
    ///   - accessControl: A passphrase or PIN of its own.
    public init(
        _ value: KeychainValue, named name: String, attributes: [String: String] = [:],
        protection: KeychainProtection? = nil, accessControl: KeychainAccessControl = .unrestricted
    ) {
        (self.value, self.name, self.attributes) = (value, name, attributes)
        (self.protection, self.accessControl) = (protection, accessControl)
    }
}
