import PinlatchDeviceOpenSSL
import PinlatchKeyring
import PinlatchSupport

/// Keeps a group's keys up to `afterFirstUnlock`: in the kernel keyring, or else in this process.
struct UnlockCache: Sendable {
    private struct Kept {
        let keys: WipedBytes
        let timer: Expiry?
    }

    private static let inProcess: Locked<[String: Kept]> = .init([:])

    let name: String
    private let configuration: KeychainConfiguration

    init(name: String, _ configuration: KeychainConfiguration) {
        self.name = name
        self.configuration = configuration
    }

    func store(_ keys: WipedBytes) {
        let timeout: Duration? = configuration.cacheTimeout
        if configuration.usesKernelKeyring, (try? KernelKeyring.store(keys, named: name, timeout: timeout)) != nil {
            return Self.inProcess.withLock { $0[name] = nil }
        }
        Self.inProcess.withLock {
            $0[name] = Kept(keys: keys, timer: Expiry(after: timeout, now: configuration.now) { _ = keptInProcess() })
        }
    }

    func load() -> WipedBytes? {
        if let keys = keptInProcess() { return keys }
        guard configuration.usesKernelKeyring else { return nil }
        return KernelKeyring.secret(named: name, count: GroupKeys.size(upTo: .afterFirstUnlock))
    }

    func remove() throws(KeychainError) {
        Self.inProcess.withLock { $0[name] = nil }
        do { try KernelKeyring.remove(named: name) } catch {
            throw KeychainError(.unavailable, "the kernel keeps \(name) (\(error)); remove it with `keyctl purge`")
        }
    }

    private func keptInProcess() -> WipedBytes? {
        Self.inProcess.withLock { kept in
            if kept[name]?.timer?.hasPassed == true { kept[name] = nil }
            return kept[name]?.keys
        }
    }
}
