import Foundation
import PinlatchOpenSSL
import PinlatchSupport

extension SecretBytes {
    /// Reads a whole file of at most 1 MiB, such as a systemd credential. A final line end is part of it.
    public init(contentsOf file: URL) throws(KeyError) {
        do { self.init(try WipedBytes.reading(file, limit: 1 << 20)) } catch {
            throw KeyError(.file, error.description)
        }
    }
}
