import CPinlatchKeyring
import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// The user's keyring in the kernel. All of that user's processes can read it, and a restart empties it.
package enum KernelKeyring {
    /// A call that the kernel refused, as it does in most containers.
    package struct Failure: Error, CustomStringConvertible {
        package let description: String

        init(_ status: Int) { description = String(errno: Int32(clamping: -status)) }
    }

    /// Replaces any secret of that name. With no timeout it stays until the machine restarts.
    package static func store(_ secret: WipedBytes, named name: String, timeout: Duration?) throws(Failure) {
        // To the kernel, 0 means never.
        let seconds: UInt32 = timeout.map { UInt32(min(max(($0 / .seconds(1)).rounded(.up), 1), 2e9)) } ?? 0
        let status: Int = secret.withUnsafeBytes { pinlatch_keyring_store(name, $0.baseAddress, $0.count, seconds) }
        guard status >= 0 else { throw Failure(status) }
    }

    /// Nil unless a secret of that name and size can be read.
    package static func secret(named name: String, count: Int) -> WipedBytes? {
        let key: Int = pinlatch_keyring_find(name)
        guard key >= 0 else { return nil }
        var found: Int = 0
        let secret = WipedBytes(count: count) { found = pinlatch_keyring_read(key, $0.baseAddress, count) }
        return found == count ? secret : nil
    }

    /// Throws if the secret is found and can't be removed.
    package static func remove(named name: String) throws(Failure) {
        let key: Int = pinlatch_keyring_find(name)
        guard key >= 0 else { return }
        let status: Int = pinlatch_keyring_invalidate(key)
        guard status >= 0 || pinlatch_keyring_find(name) < 0 else { throw Failure(status) }
    }

    /// Stores, reads and removes one byte, to learn whether this process can use the keyring.
    package static func probe() throws(Failure) {
        let name: String = "pinlatch:probe:\(UUID().uuidString)"
        try store(WipedBytes(copying: [UInt8(1)]), named: name, timeout: .seconds(10))
        let isReadable: Bool = secret(named: name, count: 1) != nil
        try remove(named: name)
        guard isReadable else { throw Failure(-Int(EACCES)) }
    }
}
